package dev.holdfast.store.events;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.holdfast.model.Actors;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Input;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A change that was committed. The event's type decides which of the fields after {@code actor} are present. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Event(
        long id,
        EventType type,
        RepositoryId repositoryId,
        Instant at,

        @Schema(description = "The name of the token that made the change, or of the part of Holdfast that did.")
        String actor,

        @Schema(description = "For the `repository_` types.") @Nullable
        String virtualStorage,

        @Schema(description = "For the `repository_` types. After a rename, the new path.") @Nullable
        String relativePath,

        @Schema(description = "For `default_branch_changed`: the new default branch.") @Nullable
        String defaultBranch,

        @Schema(description = "For `repository_renamed`, the old path. For `default_branch_changed`, the old branch.")
        @Nullable
        String from,

        @Schema(description = "For `repository_forked`: the new fork, which also has a `repository_created`.") @Nullable
        Long forkId,

        @Schema(description = "For `refs_changed` and the `pins_` types.") @Nullable
        Long generation,

        @Schema(description = "For `refs_changed`.") @Nullable
        List<ChangedRef> changes,

        @Schema(description = "For the `pins_` types.") @Nullable
        List<String> shas,

        @Schema(description = "For `job_dead`.") @Nullable Long jobId,

        @Schema(description = "For `job_dead`: the job's kind.") @Nullable
        String kind,

        @Schema(description = "For `job_dead`: the cause of its last failure.") @Nullable
        String reason) {

    /** One ref's change. A null SHA means that the ref did not exist, or was deleted. */
    public record ChangedRef(
            String name, @Nullable String oldSha, @Nullable String newSha, String actor) {
        private static ChangedRef of(Object change) {
            JsonObject json = (JsonObject) change;
            return new ChangedRef(
                    json.getString("name"),
                    json.getString("old_sha"),
                    json.getString("new_sha"),
                    json.getString("actor"));
        }
    }

    /** How many ref changes and SHAs the event holds. */
    public int items() {
        return (changes == null ? 0 : changes.size()) + (shas == null ? 0 : shas.size());
    }

    static Event of(Row row) {
        JsonObject details = row.getJsonObject("details");
        JsonArray stored = details.getJsonArray("changes");
        List<ChangedRef> changes =
                stored == null ? null : stored.stream().map(ChangedRef::of).toList();
        JsonArray shas = details.getJsonArray("shas");
        return new Event(
                row.getLong("id"),
                Input.constant("type", row.getString("type"), EventType.class),
                new RepositoryId(row.getLong("repository_id")),
                row.getOffsetDateTime("at").toInstant(),
                details.containsKey("actor") ? details.getString("actor") : actorOfAll(changes),
                details.getString("virtual_storage"),
                details.getString("relative_path"),
                details.getString("default_branch"),
                details.getString("from"),
                details.getLong("fork_id"),
                details.getLong("generation"),
                changes,
                shas == null ? null : shas.stream().map(String.class::cast).toList(),
                details.getLong("job_id"),
                details.getString("kind"),
                details.getString("reason"));
    }

    /** Earlier versions stored no actor but those of ref changes. */
    private static String actorOfAll(@Nullable List<ChangedRef> changes) {
        List<String> actors = changes == null
                ? List.of()
                : changes.stream().map(ChangedRef::actor).distinct().toList();
        return actors.size() == 1 ? actors.get(0) : Actors.UNKNOWN;
    }
}
