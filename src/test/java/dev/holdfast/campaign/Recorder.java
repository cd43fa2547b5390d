package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import dev.holdfast.harness.Wire.Answer;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Sends each request through a random node, and adds it to the history. Not thread-safe. */
final class Recorder implements AutoCloseable {
    static final Pattern CERTAIN_REFUSAL = Pattern.compile(
            "was expected|is atomic|is protected|lease_held|lease_unavailable|circuit_open|does not have");

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int MAX_SENDS = 4;

    /** Clients that asked again at once would take the processors from the nodes that are recovering. */
    private static final Duration PAUSE_WHEN_REFUSED = Duration.ofMillis(40);

    private static final Duration SHUNNED_FOR = Duration.ofSeconds(2);

    private final List<Wire> wires;
    private final Random random;
    private final History history;
    private int silentNode = -1;
    private long silentSince;

    Recorder(List<Node> nodes, Duration patience, Random random, History history) {
        this.wires =
                nodes.stream().map(node -> new Wire(node, patience, ISO_8859_1)).toList();
        this.random = random;
        this.history = history;
    }

    interface Request {
        Answer send(Wire wire) throws IOException;
    }

    /** An answer that was not a failure has the result OK, and is for the caller to read further. Its text has a character for each byte. */
    record Exchange(Result result, Answer answer, long start, long end) {
        Exchange meaning(Result other) {
            return new Exchange(other, answer, start, end);
        }

        /** A success whose content is not as it must be is garbled. */
        Exchange checked(Predicate<Answer> sound) {
            return ok() && !sound.test(answer) ? meaning(Result.GARBLED) : this;
        }

        boolean ok() {
            return result == Result.OK;
        }

        boolean retryable() {
            return List.of(0, 429, 503, 504).contains(answer.status());
        }
    }

    Exchange api(String method, String path, Object body) {
        return exchange(wire -> wire.call(method, path, body));
    }

    /** @param direction {@code upload} or {@code receive} */
    Exchange git(long repository, String direction, byte[] body) {
        String headers = "Content-Type: application/x-git-" + direction + "-pack-request\r\n"
                + (direction.equals("upload") ? "Git-Protocol: version=2\r\n" : "");
        return exchange(
                wire -> wire.send("POST", "/git/-/" + repository + ".git/git-" + direction + "-pack", headers, body));
    }

    /**
     * Posts a write with an idempotency key until it is decided, and sometimes once more, as a client does that has missed the answer.
     * It records each send, and gives what they mean together.
     */
    Exchange once(long repository, String key, String path, Object body) {
        byte[] json = Unchecked.get(() -> JSON.writeValueAsBytes(body));
        List<Exchange> sends = new ArrayList<>();
        Exchange last;
        do {
            last = exchange(wire -> wire.send("POST", "/api/v1" + path, "Idempotency-Key: " + key + "\r\n", json));
            sends.add(last);
            String digest = last.ok() ? Contents.blobId(last.answer().text()) : "";
            record(Kind.SEND, repository, key, Integer.toString(last.answer().status()), digest, last);
        } while (sends.size() < MAX_SENDS && (last.retryable() || (last.ok() && random.nextInt(6) == 0)));
        Exchange decisive = sends.stream()
                .filter(Exchange::ok)
                .findFirst()
                .or(() -> sends.stream()
                        .filter(send -> send.result() == Result.UNKNOWN)
                        .findFirst())
                .orElse(last);
        return new Exchange(decisive.result(), decisive.answer(), sends.get(0).start(), decisive.end());
    }

    private Exchange exchange(Request request) {
        Exchange exchange = throughAnyNode(request);
        if (exchange.retryable()) {
            Nemesis.hold(PAUSE_WHEN_REFUSED);
        }
        return exchange;
    }

    /**
     * A node that refuses the connection has seen nothing, so the next is asked. One that did not answer in time is left alone for a
     * while, as by a load balancer, so that the clients go on working beside a frozen node.
     */
    private Exchange throughAnyNode(Request request) {
        long start = System.nanoTime();
        int first = random.nextInt(wires.size());
        if (first == silentNode && start - silentSince < SHUNNED_FOR.toNanos()) {
            first += 1 + random.nextInt(wires.size() - 1);
        }
        for (int i = 0; i < wires.size(); i++) {
            int node = (first + i) % wires.size();
            try {
                Answer answer = request.send(wires.get(node));
                return new Exchange(result(answer), answer, start, System.nanoTime());
            } catch (IOException e) {
                if (e instanceof SocketTimeoutException) {
                    silentNode = node;
                    silentSince = System.nanoTime();
                }
                if (!(e instanceof ConnectException)) {
                    return new Exchange(Result.UNKNOWN, new Answer(0, e.toString()), start, System.nanoTime());
                }
            }
        }
        return new Exchange(Result.REFUSED, new Answer(0, "No node listens."), start, System.nanoTime());
    }

    private static Result result(Answer answer) {
        return switch (answer.status()) {
            case 200, 201, 202, 204 -> Result.OK;
            case 404 -> answer.text().contains("\"not_found\"") ? Result.NO_COMMIT : Result.NO_REPOSITORY;
            case 409, 429, 503 -> Result.REFUSED;
            case 400, 403 -> CERTAIN_REFUSAL.matcher(answer.text()).find() ? Result.REFUSED : Result.BROKEN;
            case 504 -> Result.UNKNOWN;
            default -> answer.text().contains("corrupt") ? Result.REFUSED : Result.BROKEN;
        };
    }

    void record(Kind kind, long repository, String subject, String from, String value, Exchange exchange) {
        String text = exchange.answer().text();
        record(
                kind,
                repository,
                subject,
                from,
                value,
                exchange,
                exchange.ok() ? "" : text.substring(0, Math.min(600, text.length())));
    }

    void record(
            Kind kind, long repository, String subject, String from, String value, Exchange exchange, String detail) {
        history.add(new Call(
                kind, repository, subject, from, value, exchange.result(), detail, exchange.start(), exchange.end()));
    }

    Random random() {
        return random;
    }

    @Override
    public void close() {
        wires.forEach(Wire::close);
    }
}
