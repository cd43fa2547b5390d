package dev.holdfast.feature.history.commits;

import dev.holdfast.disk.graph.History;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The ancestors of {@code not} that Git knows of at the current step of its walk. Git calls them uninteresting.
 *
 * <p>{@link ExcludedCommits} decides what is left out of the log. But how Git simplifies a merge depends on which parents it has marked by
 * then, even if no date is skewed. So the marks spread here just as they do in Git: to the parents of each marked commit that the walk
 * passes, and from there through the commits that Git has loaded.
 */
final class UninterestingMarks {
    private final History history;
    private final int bottom;
    private final BitSet marked = new BitSet();
    private final BitSet loaded = new BitSet();

    /** Git forgets the other parents of a merge that it has simplified to one. */
    private final Map<Integer, Integer> onlyParents = new HashMap<>();

    UninterestingMarks(History history, int rev, int not) throws IOException {
        this.history = history;
        this.bottom = not;
        load(rev);
        mark(not);
    }

    /** The commit that {@code not} names. */
    int bottom() {
        return bottom;
    }

    boolean isMarked(int commit) {
        return marked.get(commit);
    }

    /** Whether a merge may be simplified to this parent. */
    boolean isRelevant(int parent) {
        return parent == bottom || !marked.get(parent);
    }

    void load(int commit) {
        loaded.set(commit);
    }

    void keepOnly(int merge, int parent) {
        onlyParents.put(merge, parent);
    }

    /** For a marked commit that the walk passes. */
    void passOn(int commit) throws IOException {
        for (int parent : history.parents(commit)) {
            mark(parent);
        }
    }

    private void mark(int commit) throws IOException {
        load(commit);
        marked.set(commit);
        Deque<Integer> children = new ArrayDeque<>(List.of(commit));
        while (!children.isEmpty()) {
            int child = children.pop();
            Integer only = onlyParents.get(child);
            for (int parent : only == null ? history.parents(child) : new int[] {only}) {
                if (!marked.get(parent) && loaded.get(parent)) {
                    children.push(parent);
                }
                marked.set(parent);
            }
        }
    }
}
