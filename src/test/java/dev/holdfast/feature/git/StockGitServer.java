package dev.holdfast.feature.git;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.zip.GZIPInputStream;

/** Stock {@code git upload-pack} over HTTP on loopback, so that a client behaves just as it does with Holdfast. */
public final class StockGitServer implements AutoCloseable {
    /** Without deltas, a partial clone never has to fetch a base. The sparse walk would send some objects again. */
    private static final String COMMAND = "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true "
            + "-c pack.window=0 -c pack.useSparse=false -c pack.useBitmaps=false upload-pack --stateless-rpc .";

    private final Git repository;
    private final HttpServer server =
            Unchecked.get(() -> HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));

    /** Sees each request first, and tells whether it has answered in Git's place. */
    public interface Front {
        boolean answers(HttpExchange exchange) throws IOException;
    }

    public StockGitServer(Git repository) {
        this(repository, exchange -> false);
    }

    public StockGitServer(Git repository, Front front) {
        this.repository = repository;
        server.createContext("/", exchange -> {
            if (!front.answers(exchange)) {
                serve(exchange);
            }
        });
        server.start();
    }

    public String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/stock.git";
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private void serve(HttpExchange exchange) throws IOException {
        boolean advertises = exchange.getRequestMethod().equals("GET");
        String protocol = Objects.toString(exchange.getRequestHeaders().getFirst("Git-Protocol"), "");
        InputStream body = exchange.getRequestBody();
        byte[] request = (exchange.getRequestHeaders().containsKey("Content-Encoding")
                        ? new GZIPInputStream(body)
                        : body)
                .readAllBytes();
        Process git = start(advertises, protocol);
        try (OutputStream in = git.getOutputStream()) {
            in.write(request);
        }
        byte[] answer = git.getInputStream().readAllBytes();
        exchange.getResponseHeaders()
                .add("Content-Type", "application/x-git-upload-pack-" + (advertises ? "advertisement" : "result"));
        // A connection that is kept would wait for delayed acknowledgements.
        exchange.getResponseHeaders().add("Connection", "close");
        exchange.sendResponseHeaders(200, 0);
        try (OutputStream out = exchange.getResponseBody()) {
            if (advertises && !protocol.contains("version=2")) {
                out.write((GitExchange.line("# service=git-upload-pack") + "0000").getBytes(StandardCharsets.UTF_8));
            }
            out.write(answer);
            if (answer.length == 0 && Unchecked.get(git::waitFor) != 0) {
                out.write(GitExchange.line("ERR upload-pack died").getBytes(StandardCharsets.UTF_8));
            }
        }
    }

    private Process start(boolean advertises, String protocol) throws IOException {
        List<String> command = new ArrayList<>(List.of(COMMAND.split(" ", -1)));
        if (advertises) {
            command.add("--advertise-refs");
        }
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(repository.directory().toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().keySet().retainAll(Set.of("PATH"));
        builder.environment().putAll(Map.of("GIT_PROTOCOL", protocol, "GIT_CONFIG_NOSYSTEM", "1"));
        return builder.start();
    }
}
