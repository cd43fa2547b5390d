package dev.holdfast.feature.cluster;

import dev.holdfast.peer.Membership;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.store.nodes.Node;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;

/** Draws up the {@link NodeRoster} from the heartbeats. */
@Singleton
class RosterLoader {
    private final Membership membership;
    private final Duration replaceAfter;

    RosterLoader(Membership membership, Settings settings) {
        Settings.Cluster cluster = settings.node().cluster();
        this.membership = membership;
        this.replaceAfter = cluster == null ? ChronoUnit.FOREVER.getDuration() : cluster.replaceAfter();
    }

    /** A roster from memory, which is up to a second old. */
    NodeRoster recent() {
        return of(membership.members());
    }

    Uni<NodeRoster> fresh() {
        return membership.refresh().map(this::of);
    }

    private NodeRoster of(Collection<Node> members) {
        return NodeRoster.of(members, replaceAfter, membership.watchedFor());
    }
}
