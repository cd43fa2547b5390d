package dev.holdfast.platform.limits;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Cause;
import java.util.HashMap;
import java.util.Map;

/** Counts what each repository has in flight, so that one of them cannot take all there is. Thread-safe. */
public final class RepositoryShares {
    private final Map<RepositoryId, Integer> held = new HashMap<>();
    private final int each;

    public RepositoryShares(int each) {
        this.each = Math.max(1, each);
    }

    public synchronized boolean isSpent(RepositoryId repositoryId) {
        return held.getOrDefault(repositoryId, 0) >= each;
    }

    /** Fails with {@code resource_exhausted} if the repository has no share left. */
    public void requireFree(RepositoryId repositoryId) {
        if (isSpent(repositoryId)) {
            throw Cause.RESOURCE_EXHAUSTED.because("Repository " + repositoryId
                    + " has all that this node gives to one at a time. Try again shortly.");
        }
    }

    /** Gives what hands the share back. */
    public synchronized Runnable take(RepositoryId repositoryId) {
        requireFree(repositoryId);
        held.merge(repositoryId, 1, Integer::sum);
        return () -> giveBack(repositoryId);
    }

    private synchronized void giveBack(RepositoryId repositoryId) {
        held.computeIfPresent(repositoryId, (id, count) -> count == 1 ? null : count - 1);
    }
}
