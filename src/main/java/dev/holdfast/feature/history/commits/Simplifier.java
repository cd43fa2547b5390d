package dev.holdfast.feature.history.commits;

import dev.holdfast.disk.graph.HashedPath;
import dev.holdfast.disk.graph.History;
import dev.holdfast.feature.history.PathLookup;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Git's default history simplification, for a log of one path. A commit that has the path as one of its parents has it is not listed, and
 * only the first such parent is followed. A parent that {@link UninterestingMarks} calls irrelevant counts only if all parents are so.
 */
final class Simplifier {
    static final int NONE = -1;

    private final History history;
    private final PathLookup lookup;
    private final TreePath path;
    private final HashedPath hashedPath;
    private final boolean firstParent;
    private final @Nullable UninterestingMarks marks;

    /** The walk asks both questions about one commit in a row. */
    private Verdict last = new Verdict(NONE, false, NONE);

    private record Verdict(int commit, boolean changesPath, int onlyParent) {}

    Simplifier(ReadContext read, LogQuery query, @Nullable UninterestingMarks marks) throws IOException {
        this.history = read.history();
        this.lookup = new PathLookup(read);
        this.path = query.path();
        this.hashedPath = new HashedPath(path.bytes());
        this.firstParent = query.firstParent();
        this.marks = marks;
    }

    boolean changesPath(int commit) throws IOException {
        return verdict(commit).changesPath();
    }

    /** The one parent to follow, or {@link #NONE} if the merge is not simplified. */
    int onlyParent(int merge) throws IOException {
        int only = verdict(merge).onlyParent();
        if (marks != null && only != NONE) {
            marks.keepOnly(merge, only);
        }
        return only;
    }

    private Verdict verdict(int commit) throws IOException {
        if (last.commit() != commit) {
            last = judge(commit);
        }
        return last;
    }

    private Verdict judge(int commit) throws IOException {
        int[] parents = history.parents(commit);
        if (parents.length == 0) {
            return new Verdict(
                    commit, history.mayChange(commit, hashedPath) && lookup.hasFiles(history.tree(commit), path), NONE);
        }
        boolean anyRelevant = false;
        boolean relevantChange = false;
        boolean anyChange = false;
        for (int i = 0; i < parents.length; i++) {
            boolean relevant = marks == null || marks.isRelevant(parents[i]);
            anyRelevant |= relevant;
            // Git counts the second parent as relevant before it decides not to look at it.
            if (firstParent && i > 0) {
                break;
            }
            if (marks != null) {
                marks.load(parents[i]);
            }
            boolean differs = (i > 0 || history.mayChange(commit, hashedPath))
                    && !lookup.isSame(history.tree(parents[i]), history.tree(commit), path);
            if (relevant && !differs) {
                return new Verdict(commit, false, parents[i]);
            }
            relevantChange |= relevant;
            anyChange |= differs;
        }
        return new Verdict(commit, anyRelevant ? relevantChange : anyChange, NONE);
    }
}
