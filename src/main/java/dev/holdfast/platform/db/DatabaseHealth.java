package dev.holdfast.platform.db;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** The readiness check for PostgreSQL. A node is ready only while PostgreSQL answers on the pool that requests use. */
@Readiness
@Singleton
class DatabaseHealth implements AsyncHealthCheck {
    private static final String NAME = "postgresql";
    private static final Duration DEADLINE = Duration.ofSeconds(3);

    private final Database database;

    DatabaseHealth(Database database) {
        this.database = database;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        return database.execute("SELECT 1")
                .ifNoItem()
                .after(DEADLINE)
                .failWith(() -> ErrorCode.TIMEOUT.because("PostgreSQL did not answer in time."))
                .replaceWith(HealthCheckResponse.up(NAME))
                .onFailure()
                .recoverWithItem(failure -> HealthCheckResponse.named(NAME)
                        .down()
                        .withData("detail", Problem.of(failure).detail())
                        .build());
    }
}
