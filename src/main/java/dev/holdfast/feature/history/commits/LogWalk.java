package dev.holdfast.feature.history.commits;

import dev.holdfast.disk.graph.History;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Git's default walk through history. Commits wait in a queue, the newest first, and those of one date in the order of their arrival. Each
 * step takes the first commit and queues those of its parents that were never queued before. Dates may be skewed, so a commit can come
 * before one of its children. Not thread-safe.
 */
final class LogWalk {
    /** Without a path, a step reads no object. Repeating this many costs less than saving and restoring the state. */
    private static final int CHEAP_STEPS = 1000;

    private static final int BYTES_PER_QUEUED = 48;

    private final ReadContext read;
    private final History history;
    private final LogQuery query;
    private final ExcludedCommits excluded;
    private final @Nullable UninterestingMarks marks;
    private final @Nullable Simplifier simplifier;
    private final PriorityQueue<Queued> queue = new PriorityQueue<>();
    private final BitSet seen = new BitSet();
    private final BitSet passed = new BitSet();
    private long steps;
    private int arrivals;
    private int widest;

    /** How many commits in the queue are not excluded. */
    private int pending;

    private record Queued(int commit, long date, int arrival, boolean excluded) implements Comparable<Queued> {
        @Override
        public int compareTo(Queued other) {
            return date == other.date
                    ? Integer.compare(arrival, other.arrival)
                    : Long.compareUnsigned(other.date, date);
        }
    }

    /**
     * All that the rest of a walk depends on.
     *
     * @param queue in its order
     * @param passed the commits that the walk has passed and may meet again. Only equal or skewed dates leave any
     */
    record State(long steps, List<Integer> queue, List<Integer> passed) {}

    /** Call {@link #start} or {@link #restore} next. */
    LogWalk(ReadContext read, LogQuery query) throws IOException {
        this.read = read;
        this.history = read.history();
        this.query = query;
        this.excluded = new ExcludedCommits(history);
        Sha not = query.not();
        if (not != null) {
            excluded.add(read.commit(not));
        }
        boolean hasPath = !query.path().isRoot();
        this.marks = not != null && hasPath
                ? new UninterestingMarks(history, read.commit(query.rev()), read.commit(not))
                : null;
        this.simplifier = hasPath ? new Simplifier(read, query, marks) : null;
    }

    void start() throws IOException {
        if (marks != null) {
            enqueue(marks.bottom());
        }
        enqueue(read.commit(query.rev()));
    }

    void restore(State state) throws IOException {
        steps = state.steps();
        state.passed().forEach(passed::set);
        seen.or(passed);
        for (int commit : state.queue()) {
            enqueue(commit);
        }
    }

    long steps() {
        return steps;
    }

    /** If the first commit in the queue is too old, so are all the others. */
    boolean hasCurrent() {
        return pending > 0 && !query.filters().isTooOld(queue.element().date());
    }

    int current() {
        return queue.element().commit();
    }

    /** Whether the current commit belongs in the log, whoever its author is. */
    boolean listsCurrent() throws IOException {
        Queued current = queue.element();
        return !current.excluded()
                && !query.filters().isTooNew(current.date())
                && (simplifier == null || simplifier.changesPath(current.commit()));
    }

    void advance() throws IOException {
        Queued current = queue.remove();
        int commit = current.commit();
        steps++;
        pending -= current.excluded() ? 0 : 1;
        passed.set(commit);
        int[] parents = history.parents(commit);
        int followed = query.firstParent() ? Math.min(1, parents.length) : parents.length;
        if (marks != null && marks.isMarked(commit)) {
            marks.passOn(commit);
            followed = parents.length;
        } else if (simplifier != null && parents.length > 1) {
            int only = simplifier.onlyParent(commit);
            if (only != Simplifier.NONE) {
                enqueue(only);
                return;
            }
        }
        for (int i = 0; i < followed; i++) {
            enqueue(parents[i]);
        }
    }

    /** Whether to save the state, rather than to repeat so many steps. A state does not hold the marks, so a walk with marks is repeated. */
    boolean isWorthSaving(long stepsToRepeat) {
        return marks == null && (simplifier != null || stepsToRepeat >= CHEAP_STEPS);
    }

    /** Empty if the state has more than {@code maxCommits}. */
    Optional<State> save(int maxCommits) throws IOException {
        if (queue.size() > maxCommits) {
            return Optional.empty();
        }
        List<Integer> waiting = queue.stream().sorted().map(Queued::commit).toList();
        List<Integer> ahead = passedAhead(waiting, maxCommits - waiting.size() + 1);
        return waiting.size() + ahead.size() > maxCommits
                ? Optional.empty()
                : Optional.of(new State(steps, waiting, ahead));
    }

    /**
     * Up to {@code max} passed commits that are parents of commits still to come. The walk never goes through one of those, so it can forget
     * the other passed commits. A parent's rank is below its child's, so the search ends at the lowest rank that was passed.
     */
    private List<Integer> passedAhead(List<Integer> waiting, int max) throws IOException {
        long lowest = Long.MAX_VALUE;
        for (int commit = passed.nextSetBit(0); commit >= 0; commit = passed.nextSetBit(commit + 1)) {
            lowest = Math.min(lowest, history.rank(commit));
        }
        List<Integer> found = new ArrayList<>();
        BitSet visited = new BitSet();
        waiting.forEach(visited::set);
        Deque<Integer> toVisit = new ArrayDeque<>(waiting);
        while (!toVisit.isEmpty() && found.size() < max) {
            int commit = toVisit.pop();
            if (passed.get(commit)) {
                found.add(commit);
            } else if (history.rank(commit) > lowest) {
                for (int parent : history.parents(commit)) {
                    if (!visited.get(parent)) {
                        visited.set(parent);
                        toVisit.push(parent);
                    }
                }
            }
        }
        return found;
    }

    /** An excluded commit has only excluded ancestors. So it is queued only if it may pass on marks. */
    private void enqueue(int commit) throws IOException {
        if (seen.get(commit)) {
            return;
        }
        seen.set(commit);
        boolean isExcluded = excluded.contains(commit);
        if (marks != null) {
            marks.load(commit);
        } else if (isExcluded) {
            return;
        }
        pending += isExcluded ? 0 : 1;
        queue.add(new Queued(commit, history.date(commit), arrivals++, isExcluded));
        if (queue.size() > widest) {
            widest++;
            read.memory().take(BYTES_PER_QUEUED);
        }
    }
}
