package dev.holdfast.write.commit;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.platform.db.Sql;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.events.EventType;
import dev.holdfast.store.events.EventsTable;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;

/** Records the event for a change of the default branch, whether an admin chose the branch or a repository's first push did. */
@Singleton
public class DefaultBranchEvents {
    private final EventsTable events;

    DefaultBranchEvents(EventsTable events) {
        this.events = events;
    }

    /** Records nothing if the repository had this default branch before. */
    public Uni<Void> record(Sql transaction, Repository before, String branch, String actor) {
        JsonObject details = JsonObject.of("default_branch", branch, "from", before.defaultBranch());
        return when(
                !branch.equals(before.defaultBranch()),
                () -> events.record(transaction, EventType.DEFAULT_BRANCH_CHANGED, before.id(), actor, details));
    }
}
