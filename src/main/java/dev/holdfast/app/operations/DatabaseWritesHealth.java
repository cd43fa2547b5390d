package dev.holdfast.app.operations;

import static dev.holdfast.app.operations.HealthChecks.DEADLINE;
import static dev.holdfast.app.operations.HealthChecks.downOnFailure;

import dev.holdfast.platform.db.Database;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.concurrent.TimeoutException;
import org.eclipse.microprofile.health.HealthCheckResponse;

/**
 * A health check that is down while PostgreSQL commits no write, as when its disk is full or it waits for a synchronous standby.
 * PostgreSQL may still serve reads, so the check does not affect readiness.
 */
@Wellness
@Singleton
class DatabaseWritesHealth implements AsyncHealthCheck {
    private static final String NAME = "postgresql_writes";

    private final Database database;

    DatabaseWritesHealth(Database database) {
        this.database = database;
    }

    /** The lock timeout keeps later checks from piling up behind a check whose commit hangs. */
    @Override
    public Uni<HealthCheckResponse> call() {
        Uni<Void> write = database.transaction(transaction -> transaction
                        .execute("SET LOCAL lock_timeout = '4s'")
                        .chain(() -> transaction.execute("UPDATE settings SET only_row = only_row")))
                .ifNoItem()
                .after(DEADLINE)
                .failWith(() -> new TimeoutException("PostgreSQL did not commit a write within " + DEADLINE.toSeconds()
                        + " s. Check its disk, and its synchronous standbys."));
        return downOnFailure(
                NAME, write.replaceWith(HealthCheckResponse.up(NAME)), failure -> String.valueOf(failure.getMessage()));
    }
}
