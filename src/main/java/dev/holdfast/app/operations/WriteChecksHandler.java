package dev.holdfast.app.operations;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.SingleFlight;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.lease.Leases;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** Runs the health checks that say whether this node can write: to PostgreSQL, to Redis and to its disk. Any node may ask for them. */
@Singleton
class WriteChecksHandler implements Storage.CallHandler<WriteChecksHandler.RunChecks, WriteChecksHandler.Results> {
    /** The checks write, so a result is used again for this long, however many callers ask. */
    private static final Duration REUSE = Duration.ofMillis(500);

    private final SingleFlight<RunChecks, Results> running = new SingleFlight<>();
    private final List<AsyncHealthCheck> checks;
    private volatile @Nullable Recent recent;

    WriteChecksHandler(HealthChecks health, Database database, Leases leases, @Wellness DiskWritesHealth disk) {
        this.checks = List.of(health.postgresqlWrites(database), health.redis(leases), disk);
    }

    @Storage.WireName("RunWriteChecks")
    record RunChecks() implements Storage.Call<Results> {
        /** Long enough for the node to say which of its checks timed out. */
        @Override
        public Duration deadline(Duration ordinary) {
            return HealthChecks.DEADLINE.plusSeconds(1);
        }
    }

    record Results(List<Check> checks) {}

    @Schema(name = "HealthCheck")
    public record Check(
            @Schema(description = "`postgresql_writes`, `redis` or `disk_writes`.")
            String name,

            boolean up,

            @Schema(description = "Why it is down. Shown only to an unlimited admin.") @Nullable
            String detail) {

        static Check of(HealthCheckResponse response) {
            Optional<String> detail =
                    response.getData().map(data -> data.get("detail")).map(Object::toString);
            return new Check(
                    response.getName(), response.getStatus() == HealthCheckResponse.Status.UP, detail.orElse(null));
        }

        Check withoutDetail() {
            return new Check(name, up, null);
        }
    }

    private record Recent(Results results, long finishedAt) {}

    @Override
    public Uni<Results> handle(RunChecks call) {
        Recent last = recent;
        return last != null && System.nanoTime() - last.finishedAt() < REUSE.toNanos()
                ? just(last.results())
                : running.join(call, this::run);
    }

    private Uni<Results> run() {
        List<Uni<Check>> started =
                checks.stream().map(check -> check.call().map(Check::of)).toList();
        return Uni.join()
                .all(started)
                .andFailFast()
                .map(Results::new)
                .invoke(results -> recent = new Recent(results, System.nanoTime()));
    }
}
