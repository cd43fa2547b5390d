package dev.holdfast.campaign;

import dev.holdfast.campaign.Call.Kind;
import dev.holdfast.campaign.Call.Result;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Wire;
import dev.holdfast.harness.Wire.Answer;
import java.io.IOException;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/** Sends each request through a random node, and adds it to the history. Not thread-safe. */
final class Recorder implements AutoCloseable {
    /** Calls by all callers. */
    static final AtomicLong made = new AtomicLong();

    static final Pattern CERTAIN_REFUSAL =
            Pattern.compile("was expected|is atomic|lease_held|lease_unavailable|circuit_open|does not have");

    private final List<Wire> wires;
    private final Random random;
    private final Queue<Call> history;

    Recorder(List<Node> nodes, Duration patience, Random random, Queue<Call> history) {
        this.wires = nodes.stream().map(node -> new Wire(node, patience)).toList();
        this.random = random;
        this.history = history;
    }

    interface Request {
        Answer send(Wire wire) throws IOException;
    }

    /** An answer that was not a failure has the result OK, and is for the caller to read further. */
    record Exchange(Result result, Answer answer, long start, long end) {
        Exchange meaning(Result other) {
            return new Exchange(other, answer, start, end);
        }

        boolean ok() {
            return result == Result.OK;
        }
    }

    Exchange api(String method, String path, Object body) {
        return exchange(wire -> wire.call(method, path, body));
    }

    /** A node that refuses the connection has seen nothing, so the next is asked. */
    Exchange exchange(Request request) {
        made.incrementAndGet();
        long start = System.nanoTime();
        int first = random.nextInt(wires.size());
        for (int i = 0; i < wires.size(); i++) {
            try {
                Answer answer = request.send(wires.get((first + i) % wires.size()));
                return new Exchange(result(answer), answer, start, System.nanoTime());
            } catch (IOException e) {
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
            case 404 -> answer.text().contains("has no commit") ? Result.NO_COMMIT : Result.NO_REPOSITORY;
            case 409, 429, 503 -> Result.REFUSED;
            case 400 -> CERTAIN_REFUSAL.matcher(answer.text()).find() ? Result.REFUSED : Result.BROKEN;
            case 504 -> Result.UNKNOWN;
            default -> answer.text().contains("corrupt") ? Result.REFUSED : Result.BROKEN;
        };
    }

    void record(Kind kind, long repository, String subject, String from, String value, Exchange exchange) {
        history.add(new Call(
                kind,
                repository,
                subject,
                from,
                value,
                exchange.result(),
                exchange.ok() ? "" : exchange.answer().text(),
                exchange.start(),
                exchange.end()));
    }

    void add(Call call) {
        history.add(call);
    }

    @Override
    public void close() {
        wires.forEach(Wire::close);
    }
}
