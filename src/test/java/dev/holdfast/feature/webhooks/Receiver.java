package dev.holdfast.feature.webhooks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A webhook's receiver on loopback. It records every request, and takes them all until it is told otherwise. */
final class Receiver implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpServer server =
            Unchecked.get(() -> HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
    private final List<Delivery> deliveries = new CopyOnWriteArrayList<>();
    private volatile Behaviour behaviour = exchange -> exchange.sendResponseHeaders(204, -1);

    record Delivery(String target, Headers headers, String body) {
        JsonNode event() {
            return Unchecked.get(() -> JSON.readTree(body));
        }

        long eventId() {
            return event().get("id").asLong();
        }

        String messageId() {
            return headers.getFirst("webhook-id");
        }

        /** Throws unless the Standard Webhooks library accepts the signature. */
        void verify(String secret) throws Exception {
            new com.standardwebhooks.Webhook(secret).verify(body, headers);
        }
    }

    interface Behaviour {
        void answer(HttpExchange exchange) throws IOException, InterruptedException;
    }

    Receiver() {
        server.setExecutor(threads);
        server.createContext("/", this::handle);
        server.start();
    }

    String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/hook";
    }

    void behave(Behaviour next) {
        behaviour = next;
    }

    void answer(int status) {
        behave(exchange -> exchange.sendResponseHeaders(status, -1));
    }

    /** Requests that come from now on get their answer, a 204, only when the latch is opened. */
    CountDownLatch hold() {
        CountDownLatch release = new CountDownLatch(1);
        behave(exchange -> {
            release.await();
            exchange.sendResponseHeaders(204, -1);
        });
        return release;
    }

    List<Delivery> deliveries() {
        return List.copyOf(deliveries);
    }

    List<Long> eventIds() {
        return deliveries.stream().map(Delivery::eventId).toList();
    }

    /** Waits until so many requests have come, and gives all that have. */
    List<Delivery> awaitRequests(int count) {
        await().atMost(Duration.ofMinutes(1)).until(() -> deliveries.size() >= count);
        return deliveries();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            // A test that has seen this request may change the behaviour, and means the next request.
            Behaviour present = behaviour;
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            deliveries.add(new Delivery(exchange.getRequestURI().toString(), exchange.getRequestHeaders(), body));
            present.answer(exchange);
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }
}
