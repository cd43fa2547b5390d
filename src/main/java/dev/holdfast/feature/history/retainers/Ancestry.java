package dev.holdfast.feature.history.retainers;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.model.Sha;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevFlag;
import org.eclipse.jgit.revwalk.RevWalk;
import org.jspecify.annotations.Nullable;

/**
 * A walk that tells whether one commit, the target, is in the history of other objects. It remembers the answer for each commit that it
 * passes, so all questions together cost one walk. Clocks are skewed, so it never stops by commit date. It blocks.
 */
final class Ancestry implements AutoCloseable {
    private final ReadContext read;
    private final RevWalk walk;
    private final RevFlag decided;
    private final RevFlag reaches;

    Ancestry(ReadContext read, Sha commit) throws IOException {
        this.read = read;
        this.walk = new RevWalk(read.reader());
        this.decided = walk.newFlag("decided");
        this.reaches = walk.newFlag("reaches");

        walk.setRetainBody(false);
        RevCommit target = walk.lookupCommit(read.require(commit));
        target.add(decided);
        target.add(reaches);
    }

    /** Whether the root leads to the target. The root may be a tag. It may also be absent, as an unwritten pin's commit can be. */
    boolean isReachableFrom(Sha root) throws IOException {
        read.checkLimit();
        if (!read.absent(List.of(root)).isEmpty()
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

    /** Decides from its parents whether the commit reaches the target, and returns null. Or returns a parent to decide first. */
    private @Nullable RevCommit decide(RevCommit commit) throws IOException {
        if (commit.has(decided)) {
            return null;
        }
        read.checkLimit();
        if (!commit.has(RevFlag.SEEN)) {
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

    @Override
    public void close() {
        walk.close();
    }
}
