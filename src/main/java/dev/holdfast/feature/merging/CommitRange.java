package dev.holdfast.feature.merging;

import dev.holdfast.disk.graph.History;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.commits.ExcludedCommits;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The commits that one commit reaches and another does not. Commits are known by their numbers in the read's {@link History}. */
final class CommitRange {
    /** A commit's entry in the table of children, and its places in the stack and the result. */
    private static final int BYTES_PER_COMMIT = 80;

    private CommitRange() {}

    /** As {@code git rev-list --reverse --topo-order --no-merges from..to}, which is the order in which Git rebases commits. */
    static List<Integer> withoutMerges(ReadContext read, int from, int to) throws IOException {
        History history = read.history();
        Map<Integer, Integer> childrenLeft = countChildren(read, from, to);
        List<Integer> commits = new ArrayList<>();
        Deque<Integer> ready = new ArrayDeque<>(childrenLeft.isEmpty() ? List.of() : List.of(to));
        while (!ready.isEmpty()) {
            int commit = ready.pop();
            int[] parents = history.parents(commit);
            if (parents.length <= 1) {
                commits.add(commit);
            }
            for (int parent : parents) {
                if (childrenLeft.containsKey(parent) && childrenLeft.merge(parent, -1, Integer::sum) == 0) {
                    ready.push(parent);
                }
            }
        }
        Collections.reverse(commits);
        return commits;
    }

    /** For each commit of the range, the number of its children there. */
    private static Map<Integer, Integer> countChildren(ReadContext read, int from, int to) throws IOException {
        ExcludedCommits excluded = new ExcludedCommits(read.history());
        excluded.add(from);
        if (excluded.contains(to)) {
            return Map.of();
        }
        Map<Integer, Integer> children = new HashMap<>(Map.of(to, 0));
        Deque<Integer> unvisited = new ArrayDeque<>(List.of(to));
        while (!unvisited.isEmpty()) {
            read.memory().take(BYTES_PER_COMMIT);
            for (int parent : read.history().parents(unvisited.pop())) {
                if (!excluded.contains(parent) && children.merge(parent, 1, Integer::sum) == 1) {
                    unvisited.push(parent);
                }
            }
        }
        return children;
    }
}
