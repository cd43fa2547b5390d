package dev.holdfast.store.pins;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/**
 * A pin's row.
 *
 * @param forks the repositories that the commit may be copied from, while the pin is pending
 * @param since when the pin was made, or last lost its owners
 */
public record Pin(Sha sha, PinState state, List<RepositoryId> forks, Instant since) {
    static Pin from(Row row) {
        return new Pin(
                PinsTable.sha(row),
                PinState.from(row),
                Stream.of(row.getArrayOfLongs("forks")).map(RepositoryId::new).toList(),
                row.getOffsetDateTime("since").toInstant());
    }
}
