package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/** The totals of a diff, as {@code git diff --shortstat} counts them. A renamed file counts once, and a binary file has no lines. */
public record DiffStat(int files, long additions, long deletions) {
    /** A null {@code fromTree} stands for the empty tree. Fails with {@code too_large} past the limits of a diff. */
    public static DiffStat between(ReadContext read, @Nullable ObjectId fromTree, ObjectId toTree) throws IOException {
        ObjectReader reader = read.reader();
        List<FileChange> changes =
                RenameFinder.find(reader, ChangedFiles.between(reader, fromTree, toTree, new TreePath("")));
        LineDiff lines = new LineDiff();
        long additions = 0;
        long deletions = 0;
        for (FileChange change : changes) {
            if (Math.max(change.before().size(reader), change.after().size(reader)) > FileVersion.MAX_BYTES) {
                continue;
            }
            byte[] before = change.before().content(reader);
            byte[] after = change.after().content(reader);
            if (!FileVersion.isBinary(before) && !FileVersion.isBinary(after)) {
                for (Edit edit : lines.between(new RawText(before), new RawText(after))) {
                    additions += edit.getLengthB();
                    deletions += edit.getLengthA();
                }
            }
        }
        return new DiffStat(changes.size(), additions, deletions);
    }
}
