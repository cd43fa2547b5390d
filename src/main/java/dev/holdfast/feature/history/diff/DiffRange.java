package dev.holdfast.feature.history.diff;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.graph.History;
import dev.holdfast.disk.graph.MergeBases;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Input;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevWalk;
import org.jspecify.annotations.Nullable;

/**
 * What a request compares.
 *
 * @param from the commit that the request gave, if {@code start} needs one
 */
public record DiffRange(Start start, @Nullable Sha from, Sha to, TreePath path) {
    /** The old side of the comparison. */
    public enum Start {
        EMPTY_TREE,
        FIRST_PARENT,
        FROM,
        MERGE_BASE
    }

    /** Null for the empty tree. */
    @Nullable
    ObjectId oldTree(ReadContext read) throws IOException {
        return switch (start) {
            case EMPTY_TREE -> null;
            case FIRST_PARENT -> treeOfFirstParent(read);
            case FROM -> read.tree(requireNonNull(from));
            case MERGE_BASE -> treeOfMergeBase(read, "merge_base", requireNonNull(from), to);
        };
    }

    private @Nullable ObjectId treeOfFirstParent(ReadContext read) throws IOException {
        try (RevWalk walk = new RevWalk(read.reader())) {
            RevCommit commit = walk.parseCommit(read.require(to));
            return commit.getParentCount() == 0 ? null : read.tree(Sha.of(commit.getParent(0)));
        }
    }

    /** Of several merge bases, this takes the one that {@code git diff other...to} does. If there is none, it blames the field. */
    public static ObjectId treeOfMergeBase(ReadContext read, String field, Sha other, Sha to) throws IOException {
        History history = read.history();
        List<Integer> bases = MergeBases.of(history, read.commit(other), read.commit(to));
        if (bases.isEmpty()) {
            throw Input.invalid(
                    field, "needs a common ancestor, but the histories of " + other + " and " + to + " are unrelated");
        }
        return history.tree(bases.get(0));
    }
}
