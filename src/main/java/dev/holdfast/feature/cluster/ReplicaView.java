package dev.holdfast.feature.cluster;

import dev.holdfast.model.ReplicaState;
import dev.holdfast.store.catalog.Placement;
import java.time.Instant;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A replica as the API shows it. */
@Schema(name = "Replica")
public record ReplicaView(
        String node,

        @Schema(description = "The generation that it holds, or -1 before its first copy.")
        long generation,

        boolean current,

        @Schema(description = "False while it is being given up.")
        boolean assigned,

        boolean primary,
        @Nullable Instant verifiedAt,
        ReplicaState state,

        @Schema(description = "Whether it counts toward majorities.")
        boolean voting,

        @Schema(description = "Whether its node is.") boolean healthy) {

    static List<ReplicaView> of(Placement placement, NodeRoster roster) {
        List<String> primaries = placement.primaries(roster.healthy()::contains);
        return placement.replicas().stream()
                .map(replica -> new ReplicaView(
                        replica.node(),
                        replica.generation(),
                        placement.isCurrent(replica),
                        replica.assigned(),
                        primaries.indexOf(replica.node()) == 0,
                        replica.verifiedAt(),
                        replica.state(),
                        replica.voting(),
                        roster.healthy().contains(replica.node())))
                .toList();
    }
}
