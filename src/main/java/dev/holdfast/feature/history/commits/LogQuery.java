package dev.holdfast.feature.history.commits;

import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.Sha;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** The arguments of {@code git log not..rev -- path}. The root as a path means no path: commits that change nothing are listed too. */
public record LogQuery(Sha rev, @Nullable Sha not, TreePath path, boolean firstParent, Filters filters) {
    /** Which of the commits are wanted. Null means any. The times are the committer's, and both are included. */
    public record Filters(
            @Nullable String author,
            @Nullable Instant since,
            @Nullable Instant until) {
        /** The date is unsigned, as {@code History} gives it. */
        boolean isTooOld(long date) {
            return since != null && date >= 0 && date < since.getEpochSecond() + Integer.signum(since.getNano());
        }

        boolean isTooNew(long date) {
            return until != null && (date < 0 || date > until.getEpochSecond());
        }
    }
}
