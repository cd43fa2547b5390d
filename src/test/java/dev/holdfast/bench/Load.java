package dev.holdfast.bench;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/** Clients that each make one call after another, until a given number has been made among them. */
record Load(int calls, double seconds, double stolenSeconds, List<Long> sortedNanos) {
    @FunctionalInterface
    interface Call {
        void make(Wire wire, int index) throws IOException;
    }

    static Load run(Node node, int clients, int calls, Call call) {
        return run(List.of(node), clients, calls, call);
    }

    /** The clients are spread evenly over the nodes. */
    static Load run(List<Node> nodes, int clients, int calls, Call call) {
        long[] nanos = new long[calls];
        AtomicInteger next = new AtomicInteger();
        List<Callable<Void>> work = IntStream.range(0, clients)
                .<Callable<Void>>mapToObj(client -> () -> {
                    try (Wire wire = new Wire(nodes.get(client % nodes.size()))) {
                        for (int i = next.getAndIncrement(); i < calls; i = next.getAndIncrement()) {
                            long start = System.nanoTime();
                            call.make(wire, i);
                            nanos[i] = System.nanoTime() - start;
                        }
                    }
                    return null;
                })
                .toList();
        ExecutorService threads = Executors.newFixedThreadPool(clients);
        double stolenBefore = Clock.stolenSeconds();
        double seconds = Clock.seconds(() -> {
            for (Future<Void> client : threads.invokeAll(work)) {
                client.get();
            }
        });
        threads.shutdown();
        Arrays.sort(nanos);
        return new Load(
                calls,
                seconds,
                Clock.stolenSeconds() - stolenBefore,
                Arrays.stream(nanos).boxed().toList());
    }

    static Load together(List<Load> loads) {
        return new Load(
                loads.stream().mapToInt(Load::calls).sum(),
                loads.stream().mapToDouble(Load::seconds).sum(),
                loads.stream().mapToDouble(Load::stolenSeconds).sum(),
                loads.stream()
                        .flatMap(load -> load.sortedNanos().stream())
                        .sorted()
                        .toList());
    }

    /** A request waits for several threads in turn, so it loses far more to a busy host than a baseline that keeps the cores full. */
    double stolenPercent() {
        return 100 * stolenSeconds / seconds / Runtime.getRuntime().availableProcessors();
    }

    double perSecond() {
        return calls / seconds;
    }

    double millis(double quantile) {
        return sortedNanos.get((int) Math.min(calls - 1, calls * quantile)) / 1e6;
    }
}
