package dev.holdfast.feature.git.fetch;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevFlag;

/**
 * The commits that some tips reach and others do not, as {@code git rev-list} finds them. The walk takes both sides together, newest
 * first, and stops soon after only excluded commits are left. Like Git, it may therefore list an excluded commit where clocks were wrong.
 * It never leaves out a commit that belongs in the range.
 */
final class CommitRange {
    /** How many more commits Git walks after the range seems complete, in case their dates are out of order. */
    private static final int SLOP = 5;

    private final FetchWalk walk;
    private final RevFlag seen;
    private final RevFlag excluded;
    private final Queue<Entry> queue =
            new PriorityQueue<>(Comparator.comparing(Entry::date, (Long a, Long b) -> Long.compareUnsigned(b, a))
                    .thenComparingInt(Entry::arrival));
    private final Set<RevCommit> includedInQueue = new HashSet<>();
    private int arrivals;

    private record Entry(RevCommit commit, long date, int arrival) {}

    private CommitRange(FetchWalk walk) {
        this.walk = walk;
        this.seen = walk.newFlag("seen");
        this.excluded = walk.newFlag("excluded");
    }

    /** Lists the range, newest first. The walk stops at each commit that is older than {@code since}. */
    static List<RevCommit> list(FetchWalk walk, Collection<RevCommit> tips, Collection<RevCommit> excluded, long since)
            throws IOException {
        CommitRange range = new CommitRange(walk);
        for (RevCommit commit : excluded) {
            range.enqueueExcluded(commit);
        }
        for (RevCommit tip : tips) {
            range.enqueue(tip);
        }
        return range.drain(since, !excluded.isEmpty());
    }

    /** If the request excludes any commit by name, Git also excludes the ancestors of each commit that is too old. */
    private List<RevCommit> drain(long since, boolean ageExcludes) throws IOException {
        List<RevCommit> listed = new ArrayList<>();
        long lastListed = -1;
        int slop = SLOP;
        while (!queue.isEmpty() && slop > 0) {
            RevCommit commit = queue.remove().commit();
            includedInQueue.remove(commit);
            boolean old = walk.isOlder(commit, since);
            if (commit.has(excluded) || (old && ageExcludes)) {
                commit.add(excluded);
                for (RevCommit parent : commit.getParents()) {
                    enqueueExcluded(parent);
                }
                boolean settled = includedInQueue.isEmpty()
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
                includedInQueue.add(commit);
            }
        }
    }

    /** The exclusion spreads at once to the ancestors that are already parsed, and to their parents. */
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
        includedInQueue.remove(commit);
    }
}
