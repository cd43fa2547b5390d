package dev.holdfast.feature.pushcheck;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A push check on loopback. It records its questions, and allows everything until it is told otherwise. */
public final class CheckServer implements AutoCloseable {
    public static final String ALLOW = "{\"allow\": true}";

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server =
            Unchecked.get(() -> HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
    private final List<Question> questions = new CopyOnWriteArrayList<>();
    private volatile Behaviour behaviour = (question, exchange) -> reply(exchange, 200, ALLOW);

    public record Question(String target, Headers headers, String body) {
        public JsonNode json() {
            return Unchecked.get(() -> new ObjectMapper().readTree(body));
        }
    }

    public interface Behaviour {
        void answer(Question question, HttpExchange exchange) throws IOException, InterruptedException;
    }

    public CheckServer() {
        server.setExecutor(threads);
        server.createContext("/", this::handle);
        server.start();
    }

    public static void reply(HttpExchange exchange, int status, String body) throws IOException {
        byte[] bytes = body.getBytes(UTF_8);
        exchange.sendResponseHeaders(status, bytes.length == 0 ? -1 : bytes.length);
        exchange.getResponseBody().write(bytes);
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/check?key=hush";
    }

    public List<Question> questions() {
        return questions;
    }

    public void behave(Behaviour next) {
        behaviour = next;
    }

    public void answer(int status, String body) {
        behave((question, exchange) -> reply(exchange, status, body));
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            Question question = new Question(exchange.getRequestURI().toString(), exchange.getRequestHeaders(), body);
            questions.add(question);
            behaviour.answer(question, exchange);
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }
}
