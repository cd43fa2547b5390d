package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** The totals of a diff, as {@code git diff --shortstat} counts them. A renamed file counts once, and a binary file has no lines. */
public record DiffStat(int files, long additions, long deletions) {
    private static final long MAX_READ_BYTES = 1 << 30;

    /** A null {@code fromTree} stands for the empty tree. Fails with {@code too_large} rather than give totals that leave lines out. */
    public static DiffStat between(ReadContext read, @Nullable ObjectId fromTree, ObjectId toTree) throws IOException {
        try (ScopedClaim memory = new ScopedClaim(read.memory());
                FileComparer files = new FileComparer(read, FileComparer.USUAL_CONTEXT, false)) {
            ChangedFiles scan = ChangedFiles.scan(read, memory, fromTree, toTree, ChangedFiles.Wanted.all());
            List<FileChange> changes = RenameFinder.find(read, scan.changes());
            long additions = 0;
            long deletions = 0;
            for (FileChange change : changes) {
                if (files.bytesRead() > MAX_READ_BYTES) {
                    throw uncounted("At over 1 GiB, the files are too large");
                }
                if (change.changesContent()) {
                    FileDiff.Counts counts = files.compare(change)
                            .counts()
                            .orElseThrow(() ->
                                    uncounted("The file " + new TreePath(change.path()).text() + " is too large"));
                    additions += counts.additions();
                    deletions += counts.deletions();
                }
            }
            return new DiffStat(changes.size(), additions, deletions);
        }
    }

    private static Problem uncounted(String why) {
        return ErrorCode.TOO_LARGE.because(
                why + " to count the changed lines. List the files with `changes`, or fetch the commits with git.");
    }
}
