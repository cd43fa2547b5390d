package dev.holdfast.store.jobs;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonIgnore;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Input;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.Map;
import java.util.UUID;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A job as the API shows it.
 *
 * @param repositoryId 0 if the job concerns no single repository
 * @param attempts the failed runs that counted toward the retry limit
 * @param reason why the last run failed
 * @param requestId the request that asked for the job, or several joined by commas
 * @param claim the token of the claim on a running job, which the API does not show
 */
public record Job(
        long id,
        String kind,
        RepositoryId repositoryId,
        @Nullable String node,
        Map<String, Object> arguments,
        JobState state,
        int attempts,
        @Nullable Cause reason,
        @Nullable String lastError,
        @Nullable JobProgress progress,
        Instant runAt,
        Instant createdAt,
        @Nullable String requestId,
        @JsonIgnore @Schema(hidden = true) @Nullable UUID claim) {

    /** The columns that {@link #from} reads. */
    static final String COLUMNS =
            "id, kind, repository_id, node, arguments, state, attempts, reason, last_error, progress, run_at, created_at, request_id, claim";

    static final String SELECT = "SELECT " + COLUMNS + " FROM jobs ";
    static final String RETURNING = "RETURNING " + COLUMNS;

    static Job from(Row row) {
        return new Job(
                row.getLong("id"),
                row.getString("kind"),
                new RepositoryId(row.getLong("repository_id")),
                row.getString("node"),
                row.getJsonObject("arguments").getMap(),
                stateOf(row),
                row.getInteger("attempts"),
                reasonOf(row),
                row.getString("last_error"),
                JobProgress.from(row.getJsonObject("progress")),
                row.getOffsetDateTime("run_at").toInstant(),
                row.getOffsetDateTime("created_at").toInstant(),
                row.getString("request_id"),
                row.getUUID("claim"));
    }

    /** The run that this job was handed to a {@link JobHandler} for. */
    public JobRun currentRun() {
        return new JobRun(id, requireNonNull(claim));
    }

    /** The job as the subject of a line in the log. */
    String title() {
        return "The " + kind + " job " + id
                + (repositoryId.equals(JobKey.NO_REPOSITORY) ? "" : " of repository " + repositoryId);
    }

    static JobState stateOf(Row row) {
        return Input.constant("state", row.getString("state"), JobState.class);
    }

    /** A newer node may have stored a cause that this one does not know. */
    static @Nullable Cause reasonOf(Row row) {
        String label = row.getString("reason");
        return label == null ? null : EnumLabels.find(label, Cause.class).orElse(Cause.UNAVAILABLE);
    }
}
