package dev.holdfast.damage;

import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** Clients that each repeat one request until they are closed, whatever it answers. */
final class BusyClients implements AutoCloseable {
    private final AtomicInteger answered = new AtomicInteger();
    private final AtomicInteger succeeded = new AtomicInteger();
    private final List<Thread> threads;
    private volatile boolean closed;

    /** One client's request. */
    interface Request {
        Wire.Answer send(Wire wire) throws IOException;
    }

    BusyClients(Node node, int count, Request request) {
        threads = Stream.generate(() -> new Thread(() -> repeat(node, request)))
                .limit(count)
                .toList();
        threads.forEach(Thread::start);
    }

    int answered() {
        return answered.get();
    }

    int succeeded() {
        return succeeded.get();
    }

    /** Waits for the requests that are in flight. */
    @Override
    public void close() {
        closed = true;
        await().until(() -> threads.stream().noneMatch(Thread::isAlive));
    }

    private void repeat(Node node, Request request) {
        try (Wire wire = new Wire(node)) {
            while (!closed) {
                if (succeeds(request, wire)) {
                    succeeded.incrementAndGet();
                }
                answered.incrementAndGet();
            }
        }
    }

    private static boolean succeeds(Request request, Wire wire) {
        try {
            return request.send(wire).status() == 200;
        } catch (IOException cutOff) {
            return false;
        }
    }
}
