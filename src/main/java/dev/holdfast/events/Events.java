package dev.holdfast.events;

import dev.holdfast.db.Sql;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import jakarta.inject.Singleton;

/** The {@code events} table. */
@Singleton
public class Events {
    public Uni<Void> record(Sql transaction, EventType type, long repositoryId, JsonObject details) {
        return transaction.execute(
                "INSERT INTO events (type, repository_id, details) VALUES ($1, $2, $3)",
                type.label(),
                repositoryId,
                details);
    }
}
