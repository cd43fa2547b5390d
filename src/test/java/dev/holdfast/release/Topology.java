package dev.holdfast.release;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import java.util.List;
import java.util.function.Consumer;

/** The two ways to run Holdfast. */
enum Topology {
    EMBEDDED_STORES,
    THREE_NODES;

    /** Before a node starts, {@code setup} changes its settings. */
    List<Node> start(Consumer<Node> setup) {
        return switch (this) {
            case EMBEDDED_STORES -> {
                Node node = Node.standalone();
                setup.accept(node);
                yield List.of(node.start());
            }
            case THREE_NODES -> Cluster.start(3, setup).nodes();
        };
    }
}
