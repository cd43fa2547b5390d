package dev.holdfast.store.nodes;

import java.net.URI;
import java.time.Duration;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A node of the cluster, as last read from the {@code nodes} table.
 *
 * @param url null on a node that is not part of a cluster
 * @param silentFor the time since the node's last heartbeat
 * @param stopping whether the node has begun to shut down
 * @param draining whether an operator asked to move the node's replicas away
 */
public record Node(
        String name,
        String virtualStorage,
        @Nullable URI url,
        UUID diskId,
        Duration silentFor,
        boolean stopping,
        boolean draining) {
    public static final Duration UNHEALTHY_AFTER = Duration.ofSeconds(5);

    public boolean healthy() {
        return !stopping && !silent();
    }

    /** Whether the node's heartbeats have ceased. A stopping node is unhealthy but not silent: it still finishes what it has begun. */
    public boolean silent() {
        return silentFor.compareTo(UNHEALTHY_AFTER) >= 0;
    }
}
