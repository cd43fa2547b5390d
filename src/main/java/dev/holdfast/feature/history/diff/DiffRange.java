package dev.holdfast.feature.history.diff;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.graph.History;
import dev.holdfast.disk.graph.MergeBases;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.diff.ChangedFiles.Wanted;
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

    /**
     * The changes, sorted by path. A file may have been renamed into or out of the path, so renames are looked for in the whole trees.
     * If those differ by more than a scan's limits, renames are looked for only within the path.
     */
    List<FileChange> changes(ReadContext read, int maxFiles) throws IOException {
        ObjectId oldTree = oldTree(read);
        ObjectId newTree = read.tree(to);
        ScopedClaim untilReadEnds = new ScopedClaim(read.memory());
        List<FileChange> changes = ChangedFiles.scan(read, untilReadEnds, oldTree, newTree, Wanted.below(path, maxFiles))
                .changes();
        if (!path.isRoot() && oldTree != null && !changes.stream().allMatch(FileChange::hasBothSides)) {
            try (ScopedClaim memory = new ScopedClaim(read.memory())) {
                ChangedFiles whole = ChangedFiles.scan(read, memory, oldTree, newTree, Wanted.all());
                if (whole.isWithinLimits()) {
                    return RenameFinder.find(read, whole.changes()).stream()
                            .filter(change -> change.touches(path))
                            .toList();
                }
            }
        }
        return RenameFinder.find(read, changes);
    }

    /** Null for the empty tree. */
    private @Nullable ObjectId oldTree(ReadContext read) throws IOException {
        return switch (start) {
            case EMPTY_TREE -> null;
            case FIRST_PARENT -> treeOfFirstParent(read);
            case FROM -> read.tree(requireNonNull(from));
            case MERGE_BASE -> treeOfMergeBase(read, requireNonNull(from));
        };
    }

    private @Nullable ObjectId treeOfFirstParent(ReadContext read) throws IOException {
        try (RevWalk walk = new RevWalk(read.reader())) {
            RevCommit commit = walk.parseCommit(read.require(to));
            return commit.getParentCount() == 0 ? null : read.tree(Sha.of(commit.getParent(0)));
        }
    }

    private ObjectId treeOfMergeBase(ReadContext read, Sha other) throws IOException {
        History history = read.history();
        List<Integer> bases = MergeBases.of(history, read.commit(other), read.commit(to));
        if (bases.isEmpty()) {
            throw Input.invalid(
                    "merge_base",
                    "needs a common ancestor, but the histories of " + other + " and " + to + " are unrelated");
        }
        return history.tree(bases.get(0));
    }
}
