package dev.holdfast.app.operations;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.function.Function;
import org.eclipse.microprofile.health.HealthCheckResponse;

/** What the health checks share. A check that fails answers "down" under its own name, with a detail for the operator. */
final class HealthChecks {
    /** How long a check waits for PostgreSQL or the disk. */
    static final Duration DEADLINE = Duration.ofSeconds(3);

    private HealthChecks() {}

    static Uni<HealthCheckResponse> downOnFailure(
            String name, Uni<HealthCheckResponse> check, Function<Throwable, String> detail) {
        return check.onFailure().recoverWithItem(failure -> down(name, detail.apply(failure)));
    }

    static HealthCheckResponse down(String name, String detail) {
        return HealthCheckResponse.named(name).down().withData("detail", detail).build();
    }
}
