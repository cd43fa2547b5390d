package dev.holdfast.feature.history.blame;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.TreePath;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A page of a blame as a replica sends it. Many ranges have the same commit, so each commit is sent only once.
 *
 * @param bytes about how large the page is once each range has its commit
 * @param next the number of lines up to the end of this page, or null if the file ends there
 */
public record BlamePage(
        List<Range> ranges,
        List<CommitView> commits,
        long bytes,
        @Nullable Integer next) {
    /** {@code commit} is a place in {@link #commits}. */
    public record Range(Span span, int commit, TreePath path) {}

    List<BlameRange> shown() {
        return ranges.stream().map(this::show).toList();
    }

    private BlameRange show(Range range) {
        Span span = range.span();
        TreePath path = range.path();
        return new BlameRange(
                span.start() + 1,
                span.lines(),
                commits.get(range.commit()),
                path.text(),
                path.encoded(),
                span.oldStart() + 1);
    }
}
