package dev.holdfast.write.request;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.Storage;

/** A storage call that is meant for a repository's primary. Send it with {@code RefUpdates.onPrimary}. */
public interface PrimaryCall<T> extends Storage.Call<T> {
    RepositoryId id();

    /** Whether making the call twice does no harm. Only then is it offered to another node after one has gone silent with it. */
    default boolean repeatable() {
        return false;
    }
}
