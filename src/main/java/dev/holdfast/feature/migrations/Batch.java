package dev.holdfast.feature.migrations;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.feature.migrations.rules.Keyset;
import dev.holdfast.model.EnumLabels;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The candidates with keys above {@code after}, up to and including {@code through}.
 *
 * @param after null for the first batch of a pass
 * @param doneThrough the last key that a sub-batch has passed
 * @param splitFrom the batch whose upper part this was
 */
public record Batch(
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

    Keyset.Range rest() {
        return new Keyset.Range(doneThrough == null ? after : doneThrough, through);
    }
}
