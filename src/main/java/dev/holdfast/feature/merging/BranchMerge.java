package dev.holdfast.feature.merging;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.graph.History;
import dev.holdfast.disk.graph.MergeBases;
import dev.holdfast.feature.editing.CommitDetails;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.merging.trees.MergedTree;
import dev.holdfast.feature.merging.trees.TreeMerge;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import java.io.IOException;
import java.util.List;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.IOSupplier;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * One merge into one tip of a branch, by any {@link MergeMethod}. It blocks, and refuses with a problem.
 *
 * <p>If the target has the source already, the tip stays as it is, as with Git's "Already up to date". So it does if a squash or a rebase
 * would change nothing. A cherry-pick or a revert that would change nothing is refused, as Git refuses it.
 */
public final class BranchMerge {
    private final ReadContext read;
    private final History history;
    private final RefName branch;
    private final MergeSource named;
    private final MergeOptions options;
    private final ConflictResolver resolver;
    private final int target;
    private final int source;

    /** The new tip, and what both sides were compared with. The merge base is null if that was the empty tree */
    public record Result(ObjectId tip, @Nullable Sha mergeBase) {}

    public BranchMerge(
            ReadContext read,
            RefName branch,
            Sha tip,
            MergeSource source,
            MergeOptions options,
            ConflictResolver resolver)
            throws IOException {
        this.read = read;
        this.history = read.history();
        this.branch = branch;
        this.named = source;
        this.options = options;
        this.resolver = resolver;
        this.target = read.commit(tip);
        this.source = read.commit(source.commit());
    }

    public Result run() throws IOException {
        Result result = switch (options.method()) {
            case MERGE -> unlessMerged(this::merge);
            case SQUASH -> unlessMerged(this::squash);
            case REBASE -> unlessMerged(bases -> new Rebase(read, options.committer(), resolver).run(target, source));
            case FAST_FORWARD -> unlessMerged(this::fastForward);
            case CHERRY_PICK -> cherryPick();
            case REVERT -> revert();
        };
        resolver.requireAllUsed();
        return result;
    }

    private Result unlessMerged(IOFunction<List<ObjectId>, ObjectId> method) throws IOException {
        List<ObjectId> bases =
                MergeBases.of(history, target, source).stream().map(history::id).toList();
        if (bases.isEmpty()) {
            throw ErrorCode.INVALID_STATE.because("The source and the target have unrelated histories: no commit is an"
                    + " ancestor of both. Use cherry_pick to take single commits.");
        }
        boolean merged = bases.contains(history.id(source));
        return new Result(merged ? history.id(target) : method.apply(bases), Sha.of(bases.get(0)));
    }

    private ObjectId merge(List<ObjectId> bases) throws IOException {
        return commit(
                mergedTree(bases),
                List.of(history.id(target), history.id(source)),
                () -> DefaultMessages.ofMerge(named, branch));
    }

    private ObjectId squash(List<ObjectId> bases) throws IOException {
        ObjectId tree = mergedTree(bases);
        return tree.equals(history.tree(target))
                ? history.id(target)
                : commit(
                        tree, List.of(history.id(target)), () -> DefaultMessages.ofSquash(read, named, branch, target));
    }

    private ObjectId fastForward(List<ObjectId> bases) {
        Sha tip = Sha.of(history.id(target));
        if (!bases.contains(tip.objectId())) {
            throw ErrorCode.REF_CONFLICT
                    .because("The target cannot be fast-forwarded, since it has commits that the source lacks."
                            + " Use the method merge, squash or rebase.")
                    .with("ref", branch.value())
                    .with("actual_sha", tip);
        }
        return history.id(source);
    }

    private Result cherryPick() throws IOException {
        ObjectId parent = mainlineParent();
        ObjectId tree = applied(treeOf(parent), history.tree(source));
        ObjectId copy = CommitCopy.of(read, history.id(source))
                .write(tree, history.id(target), requireNonNull(options.committer()), options.message());
        return new Result(copy, parent == null ? null : Sha.of(parent));
    }

    private Result revert() throws IOException {
        ObjectId parent = mainlineParent();
        ObjectId tree = applied(history.tree(source), treeOf(parent));
        ObjectId mainline = history.parents(source).length > 1 ? parent : null;
        return new Result(
                commit(
                        tree,
                        List.of(history.id(target)),
                        () -> DefaultMessages.ofRevert(read, named.commit(), mainline)),
                named.commit());
    }

    private ObjectId mergedTree(List<ObjectId> bases) throws IOException {
        return resolver.resolve(TreeMerge.ofCommits(read, history.id(target), history.id(source), bases));
    }

    /** The target's tree, with the change from one tree to the other. */
    private ObjectId applied(ObjectId from, ObjectId to) throws IOException {
        MergedTree merged = TreeMerge.ofTrees(read, from, history.tree(target), to);
        ObjectId tree = resolver.resolve(merged);
        if (tree.equals(history.tree(target))) {
            throw ErrorCode.INVALID_STATE.because(
                    "The " + options.method().label() + " of " + named.commit()
                            + " would be an empty commit, since the target is already as it would leave it. Nothing was changed.");
        }
        return tree;
    }

    /** The parent that the source's change is counted from, or null if the source is a root commit. */
    private @Nullable ObjectId mainlineParent() throws IOException {
        int[] parents = history.parents(source);
        Integer mainline = options.mainline();
        if (mainline == null && parents.length > 1) {
            throw Input.invalid(
                    "mainline",
                    "is required, since " + named.commit() + " is a merge. Give 1 for the changes that it merged in");
        }
        int number = mainline == null ? 1 : mainline;
        if (parents.length > 0 && number > parents.length) {
            throw Input.invalid(
                    "mainline", "must be at most " + parents.length + ", the number of parents of " + named.commit());
        }
        return parents.length == 0 ? null : history.id(parents[number - 1]);
    }

    private ObjectId treeOf(@Nullable ObjectId commit) throws IOException {
        return commit == null ? Constants.EMPTY_TREE_ID : history.tree(history.commit(commit));
    }

    private ObjectId commit(ObjectId tree, List<ObjectId> parents, IOSupplier<String> defaultMessage)
            throws IOException {
        String given = options.message();
        return new CommitDetails(
                        requireNonNull(options.author()),
                        requireNonNull(options.committer()),
                        given != null ? given : defaultMessage.get())
                .write(read.drafts(), tree, parents);
    }
}
