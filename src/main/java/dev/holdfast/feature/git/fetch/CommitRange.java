package dev.holdfast.feature.git.fetch;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevFlag;

/**
 * The commits that some tips reach and others do not, as {@code git rev-list} finds them. It walks both sides together, newest
 * first, and stops soon after only excluded commits are left. Where clocks were wrong it may therefore list a commit that is
 * excluded, as Git does. It never leaves out one that is not.
 */
final class CommitRange {
    /** How many commits Git walks on for, in case their dates are out of order. */
    private static final int SLOP = 5;

    private final FetchWalk walk;
    private final RevFlag seen;
    private final RevFlag waiting;
    private final RevFlag excluded;
    private final Queue<Entry> queue =
            new PriorityQueue<>(Comparator.comparing(Entry::date, (Long a, Long b) -> Long.compareUnsigned(b, a))
                    .thenComparingInt(Entry::arrival));
    private int arrivals;
    private int includedWaiting;

    private record Entry(RevCommit commit, long date, int arrival) {}

    private CommitRange(FetchWalk walk) {
        this.walk = walk;
        this.seen = walk.newFlag("seen");
        this.waiting = walk.newFlag("waiting");
        this.excluded = walk.newFlag("excluded");
    }

    /** Newest first. The walk does not pass a commit that is older than {@code since}. */
    static List<RevCommit> list(FetchWalk walk, Collection<RevCommit> tips, Collection<RevCommit> not, long since)
            throws IOException {
        CommitRange range = new CommitRange(walk);
        for (RevCommit commit : not) {
            range.enqueueExcluded(commit);
        }
        for (RevCommit tip : tips) {
            range.enqueue(tip);
        }
        return range.drain(since, !not.isEmpty());
    }

    /** Only when something is excluded by name does Git also exclude all that lies behind a commit that is too old. */
    private List<RevCommit> drain(long since, boolean ageExcludes) throws IOException {
        List<RevCommit> listed = new ArrayList<>();
        long lastListed = -1;
        int slop = SLOP;
        while (!queue.isEmpty() && slop > 0) {
            RevCommit commit = dequeue();
            boolean old = walk.isOlder(commit, since);
            if (commit.has(excluded) || (old && ageExcludes)) {
                commit.add(excluded);
                for (RevCommit parent : commit.getParents()) {
                    enqueueExcluded(parent);
                }
                boolean settled = includedWaiting == 0
                        && (queue.isEmpty() || walk.isOlder(queue.element().commit(), lastListed));
                slop = settled ? slop - 1 : SLOP;
            } else if (!old) {
                for (RevCommit parent : commit.getParents()) {
                    enqueue(parent);
                }
                listed.add(commit);
                lastListed = walk.date(commit);
            }
        }
        listed.removeIf(commit -> commit.has(excluded));
        return listed;
    }

    private void enqueue(RevCommit commit) throws IOException {
        if (!commit.has(seen)) {
            commit.add(seen);
            queue.add(new Entry(commit, walk.date(commit), arrivals++));
            if (!commit.has(excluded)) {
                commit.add(waiting);
                includedWaiting++;
            }
        }
    }

    private RevCommit dequeue() {
        RevCommit commit = queue.remove().commit();
        stopWaitingFor(commit);
        return commit;
    }

    /** It excludes at once those ancestors that have been parsed, and their parents. */
    private void enqueueExcluded(RevCommit commit) throws IOException {
        exclude(commit);
        enqueue(commit);
        Deque<RevCommit> ancestors = new ArrayDeque<>(walk.parents(commit));
        while (!ancestors.isEmpty()) {
            RevCommit ancestor = ancestors.pop();
            if (!ancestor.has(excluded)) {
                exclude(ancestor);
                if (ancestor.getParents() != null) {
                    ancestors.addAll(List.of(ancestor.getParents()));
                }
            }
        }
    }

    private void exclude(RevCommit commit) {
        commit.add(excluded);
        stopWaitingFor(commit);
    }

    private void stopWaitingFor(RevCommit commit) {
        if (commit.has(waiting)) {
            commit.remove(waiting);
            includedWaiting--;
        }
    }
}
