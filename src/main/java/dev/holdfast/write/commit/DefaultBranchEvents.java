package dev.holdfast.write.commit;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventsTable;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;

/** Records the event for a change of the default branch, whether an admin chose the branch or a repository's first push did. */
@Singleton
public class DefaultBranchEvents {
    private final EventsTable events;
    private final MixedVersions mixedVersions;

    DefaultBranchEvents(EventsTable events, MixedVersions mixedVersions) {
        this.events = events;
        this.mixedVersions = mixedVersions;
    }

    /**
     * Records nothing if the repository had this default branch before. Nor does it until an upgrade is complete, because an older node
     * could not read the feed beyond an event of this type.
     */
    public Uni<Void> record(Sql transaction, Repository before, String branch, String actor) {
        JsonObject details = JsonObject.of("default_branch", branch, "from", before.defaultBranch());
        return when(
                !branch.equals(before.defaultBranch()),
                () -> mixedVersions
                        .allReached(transaction, FeatureLevel.EVENTS)
                        .chain(understood -> when(
                                understood,
                                () -> events.record(
                                        transaction, EventType.DEFAULT_BRANCH_CHANGED, before.id(), actor, details))));
    }
}
