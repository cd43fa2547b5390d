package dev.holdfast.app.operations;

import dev.holdfast.platform.db.Database;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.eclipse.microprofile.health.HealthCheckResponse;

/**
 * Down while PostgreSQL commits no write, as when its disk is full or it waits for a synchronous standby. It may still
 * serve reads, so this is no matter of readiness.
 */
@Wellness
@Singleton
class DatabaseWritesHealth implements AsyncHealthCheck {
    private static final String NAME = "postgresql_writes";
    private static final Duration DEADLINE = Duration.ofSeconds(3);

    private final Database database;

    DatabaseWritesHealth(Database database) {
        this.database = database;
    }

    /** The lock timeout keeps later checks from piling up behind one whose commit hangs. */
    @Override
    public Uni<HealthCheckResponse> call() {
        return database.transaction(transaction -> transaction
                        .execute("SET LOCAL lock_timeout = '4s'")
                        .chain(() -> transaction.execute("UPDATE settings SET only_row = only_row")))
                .ifNoItem()
                .after(DEADLINE)
                .failWith(() -> new TimeoutException("PostgreSQL did not commit a write within " + DEADLINE.toSeconds()
                        + " s. Check its disk, and its synchronous standbys."))
                .replaceWith(HealthCheckResponse.up(NAME))
                .onFailure()
                .recoverWithItem(failure -> HealthCheckResponse.named(NAME)
                        .down()
                        .withData("detail", String.valueOf(failure.getMessage()))
                        .build());
    }
}
