package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Hold;
import dev.holdfast.feature.migrations.rules.Arguments;
import dev.holdfast.feature.migrations.rules.Ddl;
import dev.holdfast.feature.migrations.rules.Kind;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row of {@code migrations}.
 *
 * @param bound the highest key that the batches visit, or null if the table was empty
 * @param node the node whose claim is current
 */
record Migration(
        long id,
        Subject subject,
        Tuning tuning,
        Lifecycle lifecycle,
        @Nullable List<String> bound,
        @Nullable List<String> cutThrough,
        Progress progress,
        Trouble trouble,
        @Nullable String node,
        Instant createdAt) {

    /** What a migration does, and to which table. */
    record Subject(String database, String schema, String table, Kind kind, Arguments arguments) {}

    /**
     * What stands or stood in the way.
     *
     * @param attempts tries of the current step that came to nothing
     * @param failures those of them that were errors and not waits
     */
    record Trouble(
            @Nullable Hold hold,
            List<Hold> warnings,
            @Nullable String lastError,
            @Nullable Instant lastErrorAt,
            int attempts,
            int failures) {}

    Ddl ddl() {
        return new Ddl(id, createdAt, subject.schema(), subject.table());
    }

    int pauseMs() {
        return lifecycle.state() == State.FINALIZING ? 0 : tuning.pauseMs();
    }

    double fractionDone() {
        return progress.fraction(
                lifecycle.state() != State.CANCELLED && !lifecycle.steps().contains(Step.RUN_BATCHES));
    }

    /** Known only while batches are really running. */
    @Nullable
    Long etaSeconds() {
        return lifecycle.wants(Step.RUN_BATCHES) && node != null && trouble.hold() == null
                ? progress.secondsLeft(tuning.subBatchSize() * 1000.0 / pauseMs())
                : null;
    }
}
