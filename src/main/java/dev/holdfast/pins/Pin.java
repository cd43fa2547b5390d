package dev.holdfast.pins;

import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Sha;
import io.vertx.sqlclient.Row;
import org.jspecify.annotations.Nullable;

/**
 * A pin's row.
 *
 * @param from the repository to copy the commit from, while it is not written
 */
public record Pin(Sha sha, PinState state, @Nullable RepositoryId from) {
    static Pin from(Row row) {
        Long from = row.getLong("from_repository_id");
        return new Pin(new Sha(row.getString("sha")), PinState.from(row), from == null ? null : new RepositoryId(from));
    }
}
