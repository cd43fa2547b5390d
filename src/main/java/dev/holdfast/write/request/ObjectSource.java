package dev.holdfast.write.request;

import dev.holdfast.model.RepositoryId;
import org.jspecify.annotations.Nullable;

/**
 * Where to get the objects that a write needs and that the repository's replicas lack.
 *
 * @param fork another repository to copy the objects from
 * @param receiver the node whose replica received the objects, as from a push. The node keeps them until the write is over, even
 *     if its replica is given up meanwhile
 */
public record ObjectSource(
        @Nullable RepositoryId fork, @Nullable String receiver) {
    /** The repository has the objects already. */
    public static final ObjectSource NONE = new ObjectSource(null, null);

    /** The objects are in the given fork. Null stands for no fork. */
    public static ObjectSource inFork(@Nullable RepositoryId fork) {
        return new ObjectSource(fork, null);
    }

    public static ObjectSource receivedBy(String node) {
        return new ObjectSource(null, node);
    }
}
