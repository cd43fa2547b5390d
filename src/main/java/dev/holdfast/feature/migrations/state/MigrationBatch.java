package dev.holdfast.feature.migrations.state;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.feature.migrations.rules.KeysetSql.KeyRange;
import dev.holdfast.model.EnumLabels;
import java.time.Instant;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/**
 * A range of candidates that is retried, split and listed as one. Its keys lie above {@code after}, up to and including
 * {@code through}.
 *
 * @param after null for the first batch of a pass
 * @param doneThrough the last key that a sub-batch has dealt with
 * @param splitFrom the batch that this one was split off from
 */
@Schema(name = "Batch")
public record MigrationBatch(
        long id,
        int pass,
        BatchState state,
        @Nullable List<String> after,
        List<String> through,
        @Nullable List<String> doneThrough,
        long rowsTotal,
        long rowsDone,
        long rowsChanged,
        int attempts,
        @Nullable String lastError,
        @Nullable Long splitFrom,
        @Nullable Instant finishedAt) {

    /** A batch is pending until its last sub-batch has run. */
    public enum BatchState {
        PENDING,
        DONE,
        FAILED;

        @JsonValue
        public String label() {
            return EnumLabels.of(this);
        }
    }

    /** The keys that no sub-batch has dealt with yet. */
    public KeyRange rest() {
        return new KeyRange(doneThrough == null ? after : doneThrough, through);
    }
}
