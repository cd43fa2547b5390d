package dev.holdfast.feature.merging.trees;

import static dev.holdfast.feature.history.Trees.Entry.ABSENT;

import dev.holdfast.disk.graph.History;
import dev.holdfast.disk.graph.MergeBases;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.Trees.Entry;
import dev.holdfast.feature.history.diff.ScopedClaim;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.eclipse.jgit.lib.CommitBuilder;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.PersonIdent;
import org.jspecify.annotations.Nullable;

/**
 * Merges trees as {@code git -c merge.directoryRenames=false merge-tree --write-tree} does. JGit's mergers follow no renames, so they
 * report conflicts where Git has none. The new objects go to the read's drafts. There are three steps:
 *
 * <ol>
 *   <li>{@link TreeComparison} finds the paths that differ, and the renames.
 *   <li>{@link RenameResolver} brings the versions of each renamed file together.
 *   <li>{@link TreeResolver} decides each path and writes the trees.
 * </ol>
 *
 * <p>Several merge bases are first merged into one virtual base, the oldest first. Those merges may have several bases in turn. A merge
 * that passes a limit fails with {@code too_large}.
 */
public final class TreeMerge {
    private static final int MAX_VIRTUAL_MERGES = 1000;
    private static final int MAX_VIRTUAL_DEPTH = 200;

    /** Git's virtual commits have no date, which bears on the order of merge bases that have the same date. */
    private static final PersonIdent NOBODY = new PersonIdent("", "", Instant.EPOCH, ZoneOffset.UTC);

    private final ReadContext read;
    private final History history;
    private int virtualMerges;

    private TreeMerge(ReadContext read) throws IOException {
        this.read = read;
        this.history = read.history();
    }

    /** Merges two commits. The bases are in the order of {@code MergeBases.of(history, ours, theirs)}, and there may be none. */
    public static MergedTree ofCommits(ReadContext read, ObjectId ours, ObjectId theirs, List<ObjectId> mergeBases)
            throws IOException {
        History history = read.history();
        List<Integer> bases = mergeBases.stream().map(history::commit).toList();
        return new TreeMerge(read).mergeCommits(MergeLevel.TOP, history.commit(ours), history.commit(theirs), bases);
    }

    /** Merges three trees. A null base stands for the empty tree. */
    public static MergedTree ofTrees(ReadContext read, @Nullable ObjectId base, ObjectId ours, ObjectId theirs)
            throws IOException {
        return mergeTrees(read, MergeLevel.TOP, base, ours, theirs);
    }

    static Problem tooLarge(String what) {
        return ErrorCode.TOO_LARGE.because("The merge " + what + ". Merge with git, and push the result.");
    }

    private MergedTree mergeCommits(MergeLevel level, int ours, int theirs, List<Integer> bases) throws IOException {
        ObjectId base = bases.isEmpty() ? null : history.tree(virtualBase(level.below(), bases));
        return mergeTrees(read, level, base, history.tree(ours), history.tree(theirs));
    }

    /** Each step is kept as a draft commit, because the next step needs its merge bases. */
    private int virtualBase(MergeLevel level, List<Integer> newestFirst) throws IOException {
        int merged = newestFirst.get(newestFirst.size() - 1);
        for (int i = newestFirst.size() - 2; i >= 0; i--) {
            if (++virtualMerges > MAX_VIRTUAL_MERGES || level.depth() > MAX_VIRTUAL_DEPTH) {
                throw tooLarge("has merge bases that take over %d merges, or %d levels of merges, to combine"
                        .formatted(MAX_VIRTUAL_MERGES, MAX_VIRTUAL_DEPTH));
            }
            int next = newestFirst.get(i);
            CommitBuilder commit = new CommitBuilder();
            commit.setTreeId(mergeCommits(level, merged, next, MergeBases.of(history, merged, next))
                    .tree());
            commit.setParentIds(history.id(merged), history.id(next));
            commit.setAuthor(NOBODY);
            commit.setCommitter(NOBODY);
            merged = history.commit(read.drafts().insert(commit));
        }
        return merged;
    }

    private static MergedTree mergeTrees(
            ReadContext read, MergeLevel level, @Nullable ObjectId base, ObjectId ours, ObjectId theirs)
            throws IOException {
        Stages roots = new Stages(
                base == null ? ABSENT : new Entry(FileMode.TREE, base.copy()),
                new Entry(FileMode.TREE, ours.copy()),
                new Entry(FileMode.TREE, theirs.copy()));
        try (ScopedClaim memory = new ScopedClaim(read.memory())) {
            TreeComparison.Result compared = TreeComparison.of(read, memory, roots);
            FileMerge fileMerge = new FileMerge(read, level);
            new RenameResolver(fileMerge).follow(compared.renames());
            return new TreeResolver(read, level, fileMerge).resolve(compared.root());
        }
    }
}
