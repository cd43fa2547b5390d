package dev.holdfast.store.nodes;

import java.net.URI;
import java.time.Duration;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A member as last seen.
 *
 * @param url null on a node that is not part of a cluster
 * @param silentFor the time since its last heartbeat
 * @param stopping whether it has begun to shut down
 * @param draining whether an operator asked to move its replicas away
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

    /** Whether its heartbeats have ceased. A node that is stopping still finishes what it has begun. */
    public boolean silent() {
        return silentFor.compareTo(UNHEALTHY_AFTER) >= 0;
    }
}
