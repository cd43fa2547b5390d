package dev.holdfast.platform.limits;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Cause;
import java.util.HashMap;
import java.util.Map;

/** A limit on the work that each repository has in flight, so that one repository cannot take the whole node. Thread-safe. */
public final class RepositoryShares {
    private final Map<RepositoryId, Integer> held = new HashMap<>();
    private final int limit;

    public RepositoryShares(int limit) {
        this.limit = Math.max(1, limit);
    }

    public synchronized boolean isSpent(RepositoryId repositoryId) {
        return held.getOrDefault(repositoryId, 0) >= limit;
    }

    /** Fails with {@code resource_exhausted} if the repository has no share left. */
    public void requireFree(RepositoryId repositoryId) {
        if (isSpent(repositoryId)) {
            throw Cause.RESOURCE_EXHAUSTED.because("Repository " + repositoryId
                    + " has all that this node gives to one at a time. Try again shortly.");
        }
    }

    /** Takes one of the repository's shares. Run the result to give the share back. */
    public synchronized Runnable take(RepositoryId repositoryId) {
        requireFree(repositoryId);
        held.merge(repositoryId, 1, Integer::sum);
        return () -> giveBack(repositoryId);
    }

    private synchronized void giveBack(RepositoryId repositoryId) {
        held.computeIfPresent(repositoryId, (id, count) -> count == 1 ? null : count - 1);
    }
}
