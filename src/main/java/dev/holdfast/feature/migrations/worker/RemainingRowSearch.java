package dev.holdfast.feature.migrations.worker;

import static dev.holdfast.feature.migrations.state.StepResult.COMPLETED;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.migrations.postgres.SqlErrorKind;
import dev.holdfast.feature.migrations.rules.KeysetSql.Slice;
import dev.holdfast.feature.migrations.state.StepResult;
import dev.holdfast.feature.migrations.state.StepResult.RowRemains;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Searches all of a table's candidates for one that could still be changed. Each statement reads a batch's worth of
 * them.
 */
final class RemainingRowSearch {
    private final StepContext context;
    private long limit;
    private Duration timeout;
    private @Nullable List<String> after;
    private @Nullable List<String> found;

    RemainingRowSearch(StepContext context) {
        this.context = context;
        this.limit = context.pace().batchSize();
        this.timeout = context.pace().statementTimeout();
    }

    /** If a row remains, the batches get a new pass. */
    Uni<StepResult> run() {
        return context.repeatPaced(this::searchNextSlice)
                .chain(() ->
                        found == null ? just(COMPLETED) : context.startPass().replaceWith(new RowRemains(found)));
    }

    /** Returns whether the search goes on. */
    private Uni<Boolean> searchNextSlice() {
        return context.run(context.keyset().remaining(after, limit), timeout)
                .map(this::advance)
                .onFailure(SqlErrorKind.TIMEOUT::caused)
                .recoverWithItem(this::relaxAfterTimeout);
    }

    private boolean advance(Slice slice) {
        if (slice.rows() > slice.unmatched()) {
            found = slice.last();
            return false;
        }
        after = slice.last();
        return slice.rows() == limit;
    }

    /**
     * Asks for fewer rows, and also allows more time. Fewer rows alone may not help: until a vacuum, the scan still has
     * to step over the index entry of every changed row.
     */
    private boolean relaxAfterTimeout() {
        context.countFailure(SqlErrorKind.TIMEOUT);
        limit = Math.max(1, limit / 4);
        timeout = timeout.multipliedBy(2);
        return true;
    }
}
