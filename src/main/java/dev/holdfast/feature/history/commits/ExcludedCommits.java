package dev.holdfast.feature.history.commits;

import dev.holdfast.disk.graph.History;
import java.io.IOException;
import java.util.BitSet;
import java.util.Comparator;
import java.util.PriorityQueue;

/**
 * Some commits and all their ancestors. They are found from the highest level down, and only as far as a question needs. Git goes by dates
 * instead, and misses some when those are skewed.
 */
public final class ExcludedCommits {
    private final History history;
    private final BitSet found = new BitSet();

    /** The commits whose parents have not been added yet. Each is its level in the high half, and its number in the low half. */
    private final PriorityQueue<Long> edge = new PriorityQueue<>(Comparator.reverseOrder());

    public ExcludedCommits(History history) {
        this.history = history;
    }

    public void add(int commit) throws IOException {
        if (!found.get(commit)) {
            found.set(commit);
            edge.add((long) history.level(commit) << Integer.SIZE | commit);
        }
    }

    public boolean contains(int commit) throws IOException {
        while (!found.get(commit) && !edge.isEmpty() && edge.element() >> Integer.SIZE > history.level(commit)) {
            for (int parent : history.parents(edge.remove().intValue())) {
                add(parent);
            }
        }
        return found.get(commit);
    }
}
