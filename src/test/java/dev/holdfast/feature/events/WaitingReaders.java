package dev.holdfast.feature.events;

import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import java.util.List;
import java.util.stream.Stream;

/** Many requests that wait for events, each on a connection of its own. They need no thread each. */
public final class WaitingReaders implements AutoCloseable {
    private final Node node;
    private final List<Wire> wires;

    public WaitingReaders(Node node, int count) {
        this.node = node;
        this.wires = Stream.generate(() -> new Wire(node)).limit(count).toList();
    }

    /** Sends each reader's request, and returns once the node has them all waiting. */
    public WaitingReaders ask(String query) {
        double others = waitingOn(node);
        wires.forEach(wire -> Unchecked.run(() -> wire.ask("/events?wait=60&" + query)));
        await().until(() -> waitingOn(node) == others + wires.size());
        return this;
    }

    public List<Wire.Answer> answers() {
        return wires.stream()
                .map(wire -> Unchecked.get(wire::answer).expect(200))
                .toList();
    }

    static double waitingOn(Node node) {
        return node.metric("holdfast_events_waiting");
    }

    @Override
    public void close() {
        wires.forEach(Wire::close);
    }
}
