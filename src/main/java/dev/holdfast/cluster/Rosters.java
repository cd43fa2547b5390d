package dev.holdfast.cluster;

import dev.holdfast.config.Settings;
import dev.holdfast.nodes.Membership;
import dev.holdfast.nodes.Node;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;

/** Draws up the {@link Roster} from the heartbeats. */
@Singleton
class Rosters {
    private final Membership membership;
    private final Duration replaceAfter;

    Rosters(Membership membership, Settings settings) {
        Settings.Cluster cluster = settings.node().cluster();
        this.membership = membership;
        this.replaceAfter = cluster == null ? ChronoUnit.FOREVER.getDuration() : cluster.replaceAfter();
    }

    /** Up to a second old. */
    Roster recent() {
        return of(membership.members());
    }

    Uni<Roster> fresh() {
        return membership.refresh().map(this::of);
    }

    private Roster of(Collection<Node> members) {
        return Roster.of(members, replaceAfter, membership.watchedFor());
    }
}
