package dev.holdfast.disk.graph;

import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.stream.IntStream;

/**
 * Counts how far each of many tips is ahead of one base and behind it, as {@code git rev-list --left-right --count} does for one tip.
 *
 * <p>One walk serves all tips. Each commit gets a set of marks: one for each tip that reaches it, and one for the base. Commits are taken
 * from the highest {@link History#rank} down, so a commit has the marks of all its children before it is counted, whatever the dates say. The walk ends
 * when every queued commit has all the marks.
 */
public final class AheadBehind {
    /** A queued commit with its slots in the queue and the map, and a set of marks without its bits. */
    private static final int BYTES_PER_QUEUED = 160;

    private final History history;
    private final MemoryClaim memory;
    private final int baseMark;
    private final int[] ahead;
    private final int[] behind;
    private final PriorityQueue<Queued> queue = new PriorityQueue<>((one, other) -> Long.compare(other.rank, one.rank));
    private final Map<Integer, Queued> byCommit = new HashMap<>();
    private int lackingMarks;
    private int longestQueue;

    /** The number of commits that only the tip reaches, and the number that only the base reaches. */
    public record Counts(int ahead, int behind) {}

    private static final class Queued {
        final int commit;
        final long rank;

        /** Commits share a set, so it is replaced and never changed. */
        BitSet marks;

        Queued(int commit, long rank, BitSet marks) {
            this.commit = commit;
            this.rank = rank;
            this.marks = marks;
        }
    }

    private AheadBehind(History history, MemoryClaim memory, int tips) {
        this.history = history;
        this.memory = memory;
        this.baseMark = tips;
        this.ahead = new int[tips];
        this.behind = new int[tips];
    }

    /** The counts of each tip, in the same order. */
    public static List<Counts> of(History history, MemoryClaim memory, int base, List<Integer> tips)
            throws IOException {
        AheadBehind walk = new AheadBehind(history, memory, tips.size());
        for (int mark = 0; mark <= tips.size(); mark++) {
            BitSet own = new BitSet();
            own.set(mark);
            walk.mark(mark == walk.baseMark ? base : tips.get(mark), own);
        }
        walk.run();
        return IntStream.range(0, tips.size())
                .mapToObj(tip -> new Counts(walk.ahead[tip], walk.behind[tip]))
                .toList();
    }

    /** Long runs of commits have equal marks, and each run is counted at once. */
    private void run() throws IOException {
        BitSet runMarks = new BitSet();
        int runLength = 0;
        while (lackingMarks > 0) {
            Queued next = queue.remove();
            byCommit.remove(next.commit);
            lackingMarks -= lacking(next.marks);
            if (!next.marks.equals(runMarks)) {
                count(runMarks, runLength);
                runMarks = next.marks;
                runLength = 0;
            }
            runLength++;
            for (int parent : history.parents(next.commit)) {
                mark(parent, next.marks);
            }
        }
        count(runMarks, runLength);
    }

    private void mark(int commit, BitSet marks) throws IOException {
        Queued queued = byCommit.get(commit);
        if (queued == null) {
            enqueue(new Queued(commit, history.rank(commit), marks));
        } else if (!queued.marks.equals(marks)) {
            BitSet union = (BitSet) marks.clone();
            union.or(queued.marks);
            lackingMarks += lacking(union) - lacking(queued.marks);
            queued.marks = union;
        }
    }

    private void enqueue(Queued queued) {
        if (queue.size() == longestQueue) {
            longestQueue++;
            memory.take(BYTES_PER_QUEUED + baseMark / Byte.SIZE);
        }
        queue.add(queued);
        byCommit.put(queued.commit, queued);
        lackingMarks += lacking(queued.marks);
    }

    /** 1 if a mark is lacking, and otherwise 0. */
    private int lacking(BitSet marks) {
        return marks.nextClearBit(0) <= baseMark ? 1 : 0;
    }

    private void count(BitSet marks, int commits) {
        if (marks.get(baseMark)) {
            for (int tip = marks.nextClearBit(0); tip < baseMark; tip = marks.nextClearBit(tip + 1)) {
                behind[tip] += commits;
            }
        } else {
            for (int tip = marks.nextSetBit(0); tip >= 0; tip = marks.nextSetBit(tip + 1)) {
                ahead[tip] += commits;
            }
        }
    }
}
