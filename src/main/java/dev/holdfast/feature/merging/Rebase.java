package dev.holdfast.feature.merging;

import dev.holdfast.disk.graph.History;
import dev.holdfast.feature.editing.Person;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.merging.trees.MergedTree;
import dev.holdfast.feature.merging.trees.TreeMerge;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * Replays the source's commits on the target, as {@code git rebase} does:
 *
 * <ul>
 *   <li>Merge commits are dropped, and so are commits whose patch the target has already.
 *   <li>A commit that stands on the new tip is taken as it is. So a straight line on top of the target is a fast-forward.
 *   <li>A commit that becomes empty is dropped. One that was empty from the start is kept.
 * </ul>
 */
final class Rebase {
    /** The limit on the commits that one rebase copies. */
    private static final int MAX_COMMITS = 1000;

    private final ReadContext read;
    private final History history;
    private final @Nullable Person committer;
    private final ConflictResolver resolver;

    Rebase(ReadContext read, @Nullable Person committer, ConflictResolver resolver) throws IOException {
        this.read = read;
        this.history = read.history();
        this.committer = committer;
        this.resolver = resolver;
    }

    /** Returns the target's new tip. */
    ObjectId run(int target, int source) throws IOException {
        List<Integer> commits = CommitsBetween.withoutMerges(read, target, source);
        requireWithinLimit(target, commits);
        Set<Integer> alreadyApplied =
                EqualPatches.among(read, commits, CommitsBetween.withoutMerges(read, source, target));
        int tip = target;
        for (int commit : commits) {
            if (!alreadyApplied.contains(commit)) {
                tip = standsOn(commit, tip) ? commit : replay(commit, tip);
            }
        }
        return history.id(tip);
    }

    private void requireWithinLimit(int target, List<Integer> commits) throws IOException {
        int kept = 0;
        while (kept < commits.size() && standsOn(commits.get(kept), kept == 0 ? target : commits.get(kept - 1))) {
            kept++;
        }
        if (commits.size() - kept > MAX_COMMITS) {
            throw ErrorCode.TOO_LARGE.because(
                    "The rebase would copy " + (commits.size() - kept) + " commits, and the limit is " + MAX_COMMITS
                            + ". Use the method merge or squash, or rebase with git.");
        }
    }

    private boolean standsOn(int commit, int tip) throws IOException {
        int[] parents = history.parents(commit);
        return parents.length == 1 && parents[0] == tip;
    }

    /** Returns the commit's copy, or the same tip if the commit is dropped. */
    private int replay(int commit, int tip) throws IOException {
        int[] parents = history.parents(commit);
        ObjectId before = parents.length == 0 ? Constants.EMPTY_TREE_ID : history.tree(parents[0]);
        MergedTree merged = TreeMerge.ofTrees(read, before, history.tree(tip), history.tree(commit));
        ObjectId tree = resolver.resolveStep(merged, history.id(commit));
        if (tree.equals(history.tree(tip)) && !before.equals(history.tree(commit))) {
            return tip;
        }
        if (committer == null) {
            throw Input.invalid("author", "is required, to be the committer of the rebased commits");
        }
        return history.commit(CommitCopy.of(read, history.id(commit)).write(tree, history.id(tip), committer, null));
    }
}
