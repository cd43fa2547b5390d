package dev.holdfast.disk.graph;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;

/**
 * The best common ancestors of two commits: those that are no ancestor of another common ancestor. A walk hands each commit's marks down to
 * its parents. A commit that both sides reach is a base, unless it lies below one.
 */
public final class MergeBases {
    private static final int FROM_ONE = 1;
    private static final int FROM_OTHER = 2;
    private static final int FROM_BOTH = FROM_ONE | FROM_OTHER;
    private static final int BELOW_BASE = 4;

    private final History history;
    private final int one;
    private final int other;
    private byte[] marks = new byte[64];

    private record Dated(int commit, long date, long arrival) {}

    private MergeBases(History history, int one, int other) {
        this.history = history;
        this.one = one;
        this.other = other;
    }

    /** The newest comes first, and is the one that {@code git merge-base} prints. Empty if the histories are unrelated. */
    public static List<Integer> of(History history, int one, int other) throws IOException {
        if (one == other) {
            return List.of(one);
        }
        List<Integer> bases = new MergeBases(history, one, other).find();
        Map<Integer, Long> dates = new HashMap<>();
        for (int base : bases) {
            dates.put(base, history.date(base));
        }
        if (Set.copyOf(dates.values()).size() < bases.size()) {
            bases = new MergeBases(history, one, other).inOrderOfGit(dates.keySet());
        }
        bases.sort(Comparator.comparing(dates::get, Long::compareUnsigned).reversed());
        return bases;
    }

    /**
     * Takes the highest level first, so a commit has all its marks when its turn comes. A further base would have to be reached from both
     * sides without passing a base. So the walk ends as soon as one side has no such commit waiting, which is sooner than Git's walk ends.
     */
    private List<Integer> find() throws IOException {
        Queue<Long> queue = new PriorityQueue<>(Comparator.reverseOrder());
        int[] waitingByMarks = new int[2 * BELOW_BASE];
        enqueue(queue, waitingByMarks, one, FROM_ONE);
        enqueue(queue, waitingByMarks, other, FROM_OTHER);
        List<Integer> bases = new ArrayList<>();
        while (waitingByMarks[FROM_BOTH] > 0 || (waitingByMarks[FROM_ONE] > 0 && waitingByMarks[FROM_OTHER] > 0)) {
            int commit = queue.remove().intValue();
            waitingByMarks[marks[commit]]--;
            if (marks[commit] == FROM_BOTH) {
                bases.add(commit);
            }
            for (int parent : history.parents(commit)) {
                enqueue(queue, waitingByMarks, parent, handedDown(commit));
            }
        }
        return bases;
    }

    private void enqueue(Queue<Long> queue, int[] waitingByMarks, int commit, int added) throws IOException {
        int before = mark(commit, added);
        if (before == 0) {
            queue.add((long) history.level(commit) << Integer.SIZE | commit);
        } else {
            waitingByMarks[before]--;
        }
        waitingByMarks[marks[commit]]++;
    }

    /** Git lists bases of equal date as its walk meets them. Without a commit graph, that walk takes the newest commit first. */
    private List<Integer> inOrderOfGit(Set<Integer> bases) throws IOException {
        Queue<Dated> queue = new PriorityQueue<>(Comparator.comparing(Dated::date, Long::compareUnsigned)
                .reversed()
                .thenComparingLong(Dated::arrival));
        long arrivals = 0;
        mark(one, FROM_ONE);
        mark(other, FROM_OTHER);
        queue.add(new Dated(one, history.date(one), arrivals++));
        queue.add(new Dated(other, history.date(other), arrivals++));
        Set<Integer> met = new LinkedHashSet<>();
        while (met.size() < bases.size()) {
            int commit = queue.remove().commit();
            if (marks[commit] == FROM_BOTH && bases.contains(commit)) {
                met.add(commit);
            }
            for (int parent : history.parents(commit)) {
                int before = mark(parent, handedDown(commit));
                if (before != marks[parent]) {
                    queue.add(new Dated(parent, history.date(parent), arrivals++));
                }
            }
        }
        return new ArrayList<>(met);
    }

    private int handedDown(int commit) {
        return marks[commit] == FROM_BOTH ? FROM_BOTH | BELOW_BASE : marks[commit];
    }

    /** Returns the marks that the commit had before. */
    private int mark(int commit, int added) {
        if (commit >= marks.length) {
            marks = Arrays.copyOf(marks, 2 * commit);
        }
        int before = marks[commit];
        marks[commit] = (byte) (before | added);
        return before;
    }
}
