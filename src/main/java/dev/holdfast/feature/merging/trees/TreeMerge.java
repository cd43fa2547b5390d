package dev.holdfast.feature.merging.trees;

import dev.holdfast.feature.history.ReadContext;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/** Merges two trees as {@code git merge-tree} does. */
public final class TreeMerge {
    private TreeMerge() {}

    /** Merges two commits. The bases are in the order of {@code MergeBases.of(history, ours, theirs)}, and there may be none. */
    public static MergedTree ofCommits(ReadContext read, ObjectId ours, ObjectId theirs, List<ObjectId> mergeBases)
            throws IOException {
        throw new UnsupportedOperationException();
    }

    /** Merges three trees. A null base stands for the empty tree. */
    public static MergedTree ofTrees(ReadContext read, @Nullable ObjectId base, ObjectId ours, ObjectId theirs)
            throws IOException {
        throw new UnsupportedOperationException();
    }
}
