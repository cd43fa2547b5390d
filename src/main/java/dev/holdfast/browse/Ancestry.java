package dev.holdfast.browse;

import dev.holdfast.problem.Cause;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.ObjectStore;
import dev.holdfast.storage.Sha;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevFlag;
import org.eclipse.jgit.revwalk.RevWalk;
import org.jspecify.annotations.Nullable;

/**
 * Tells which objects have one commit in their history. Each commit's answer is remembered, so any number of questions
 * together cost one walk. Commit times prove nothing, as clocks are skewed, so the walk never stops by date. It blocks.
 */
final class Ancestry implements AutoCloseable {
    private static final Duration TIME = Duration.ofSeconds(50);

    /** A parsed commit with its parents, its tree and their slots in the walk's table. */
    private static final int BYTES_PER_COMMIT = 200;

    private final ObjectStore objects;
    private final RevWalk walk;
    private final RevFlag decided;
    private final RevFlag reaches;
    private final Semaphore memory;
    private final long deadline = System.nanoTime() + TIME.toNanos();
    private int commitsHeld;

    /** A permit for each commit that a node's walks may hold at once: a third of the heap. */
    static Semaphore memory() {
        return new Semaphore(maxCommits());
    }

    Ancestry(LocalReplica replica, Sha commit, Semaphore memory) throws IOException {
        this.objects = replica.objects();
        this.walk = new RevWalk(replica.git());
        this.decided = walk.newFlag("decided");
        this.reaches = walk.newFlag("reaches");
        this.memory = memory;
        walk.setRetainBody(false);
        try (RevWalk check = new RevWalk(replica.git())) {
            RevCommit target = walk.lookupCommit(CommitReading.parse(replica, check, commit));
            target.add(decided);
            target.add(reaches);
        }
    }

    /** The root may be a tag, and may be absent, as an unwritten pin's commit can be. */
    boolean isKeptBy(Sha root) throws IOException {
        requireTime();
        if (!objects.absent(List.of(root)).isEmpty()
                || !(walk.peel(walk.parseAny(root.objectId())) instanceof RevCommit tip)) {
            return false;
        }
        Deque<RevCommit> path = new ArrayDeque<>(List.of(tip));
        while (!path.isEmpty()) {
            RevCommit undecided = decide(path.element());
            if (undecided == null) {
                path.pop();
            } else {
                path.push(undecided);
            }
        }
        return tip.has(reaches);
    }

    /** Decides the commit from its parents, or gives a parent that must be decided first. */
    private @Nullable RevCommit decide(RevCommit commit) throws IOException {
        if (commit.has(decided)) {
            return null;
        }
        requireTime();
        if (!commit.has(RevFlag.SEEN)) {
            hold();
            walk.parseHeaders(commit);
            commit.add(RevFlag.SEEN);
        }
        for (RevCommit parent : commit.getParents()) {
            if (!parent.has(decided)) {
                return parent;
            }
            if (parent.has(reaches)) {
                commit.add(reaches);
                break;
            }
        }
        commit.add(decided);
        return null;
    }

    private void hold() {
        if (!memory.tryAcquire()) {
            throw commitsHeld >= maxCommits()
                    ? ErrorCode.TOO_LARGE.because("The history has over " + commitsHeld
                            + " commits, which is all that this node can walk. Give it more memory.")
                    : Cause.RESOURCE_EXHAUSTED.because("Too many long histories are being walked. Try again shortly.");
        }
        commitsHeld++;
    }

    private void requireTime() {
        if (System.nanoTime() - deadline > 0) {
            throw Cause.TIMEOUT.because("The history could not be walked within " + TIME.toSeconds()
                    + " s. Run housekeeping, and try again.");
        }
    }

    private static int maxCommits() {
        return (int) Math.min(Integer.MAX_VALUE, Runtime.getRuntime().maxMemory() / 3 / BYTES_PER_COMMIT);
    }

    @Override
    public void close() {
        memory.release(commitsHeld);
        walk.close();
    }
}
