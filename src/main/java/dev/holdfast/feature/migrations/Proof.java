package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.postgres.Fault;
import dev.holdfast.feature.migrations.rules.Keyset;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Walks all of a table's candidates, a batch's worth to a statement, in search of one that could still be changed. */
final class Proof {
    private final Work work;
    private long limit;
    private Duration timeout;
    private @Nullable List<String> after;
    private @Nullable List<String> found;

    Proof(Work work) {
        this.work = work;
        this.limit = work.tuning().batchSize();
        this.timeout = Duration.ofMillis(work.tuning().statementTimeoutMs());
    }

    /** The key of a row that remains, if there is one. */
    Uni<Optional<List<String>>> run() {
        return Loop.run(this::round).replaceWith(() -> Optional.ofNullable(found));
    }

    private Uni<Boolean> round() {
        return work.gate()
                .pass()
                .chain(() -> work.run(work.keyset().remaining(after, limit), timeout)
                        .map(this::advance)
                        .onFailure(Fault.TIMEOUT::caused)
                        .recoverWithItem(failure -> ease()));
    }

    private boolean advance(Keyset.Slice slice) {
        if (slice.rows() > slice.unmatched()) {
            found = slice.last();
            return false;
        }
        after = slice.last();
        return slice.rows() == limit;
    }

    /** Fewer rows may not be enough: until a vacuum, the scan also steps over the index entry of every changed row. */
    private boolean ease() {
        work.metrics().failed(work.claim().migration(), Fault.TIMEOUT);
        limit = Math.max(1, limit / 4);
        timeout = timeout.multipliedBy(2);
        return true;
    }
}
