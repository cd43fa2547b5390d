package dev.holdfast.app.operations;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.peer.CircuitState;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.RequestAdmission;
import dev.holdfast.store.jobs.JobBoard;
import dev.holdfast.store.jobs.JobState;
import dev.holdfast.store.lease.Leases;
import dev.holdfast.store.nodes.Node;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponseBuilder;
import org.eclipse.microprofile.health.Readiness;

/**
 * The health checks that only ask another part of the node how it is. A check that fails answers "down" under its own name, with a detail
 * for the operator.
 */
@Singleton
class HealthChecks {
    /** How long a check waits for PostgreSQL or the disk. */
    static final Duration DEADLINE = Duration.ofSeconds(3);

    /** Down while the node drains. Quarkus's own check might go down only after {@link Drain} has finished. */
    @Produces
    @Readiness
    AsyncHealthCheck accepting(RequestAdmission admission) {
        return () -> {
            boolean open = admission.state() == RequestAdmission.State.OPEN;
            return just(HealthCheckResponse.named("accepting").status(open).build());
        };
    }

    /** A node is ready only while PostgreSQL answers on the pool that requests use. */
    @Produces
    @Readiness
    AsyncHealthCheck postgresql(Database database) {
        Problem late = ErrorCode.TIMEOUT.because("PostgreSQL did not answer in time.");
        return upWhile(
                "postgresql",
                () -> database.execute("SELECT 1").ifNoItem().after(DEADLINE).failWith(late),
                failure -> Problem.of(failure).detail());
    }

    /**
     * Down while PostgreSQL commits no write, as when its disk is full or it waits for a synchronous standby. PostgreSQL may still serve
     * reads, so the check does not affect readiness.
     */
    @Produces
    @Wellness
    AsyncHealthCheck postgresqlWrites(Database database) {
        return upWhile("postgresql_writes", () -> write(database), failure -> String.valueOf(failure.getMessage()));
    }

    /**
     * Down while no lease can be taken. The check does not affect readiness: reads go on without Redis, and an outage of Redis would
     * otherwise take every node out of service.
     */
    @Produces
    @Wellness
    AsyncHealthCheck redis(Leases leases) {
        String effect = " Refs cannot be written, and pins wait.";
        return upWhile("redis", leases::probe, failure -> failure.getMessage() + effect);
    }

    /** Down while any job of the installation is dead. */
    @Produces
    @Wellness
    AsyncHealthCheck jobs(JobBoard board) {
        return () -> {
            Uni<List<JobBoard.Count>> counts =
                    board.counts(Caller.ADMIN).ifNoItem().after(DEADLINE).fail();
            return downOnFailure(
                    "jobs",
                    counts.map(HealthChecks::deadJobs),
                    failure -> "Jobs cannot be counted without PostgreSQL.");
        };
    }

    /** Shows, for each node including this one, the state of the circuit to it and whether its heartbeats go on. */
    @Produces
    @Wellness
    AsyncHealthCheck peers(Membership membership, ClusterStorage storage) {
        return () -> {
            HealthCheckResponseBuilder response =
                    HealthCheckResponse.named("peers").up();
            for (Node peer : membership.members()) {
                CircuitState circuit = storage.circuit(peer.name());
                response.withData(peer.name(), "circuit " + circuit.label() + (peer.healthy() ? "" : absence(peer)));
                if (circuit != CircuitState.CLOSED || !peer.healthy()) {
                    response.down();
                }
            }
            return just(response.build());
        };
    }

    static Uni<HealthCheckResponse> downOnFailure(
            String name, Uni<HealthCheckResponse> check, Function<Throwable, String> detail) {
        return check.onFailure().recoverWithItem(failure -> down(name, detail.apply(failure)));
    }

    static HealthCheckResponse down(String name, String detail) {
        return HealthCheckResponse.named(name).down().withData("detail", detail).build();
    }

    /** A check that is up while the probe succeeds. */
    private static AsyncHealthCheck upWhile(String name, Supplier<Uni<?>> probe, Function<Throwable, String> detail) {
        return () -> downOnFailure(name, probe.get().replaceWith(HealthCheckResponse.up(name)), detail);
    }

    /** The lock timeout keeps later checks from piling up behind a check whose commit hangs. */
    private static Uni<Void> write(Database database) {
        Uni<Void> write = database.transaction(transaction -> transaction
                .execute("SET LOCAL lock_timeout = '4s'")
                .chain(() -> transaction.execute("UPDATE settings SET only_row = only_row")));
        String late = "PostgreSQL did not commit a write within " + DEADLINE.toSeconds()
                + " s. Check its disk, and its synchronous standbys.";
        return write.ifNoItem().after(DEADLINE).failWith(() -> new TimeoutException(late));
    }

    private static HealthCheckResponse deadJobs(List<JobBoard.Count> counts) {
        long dead = counts.stream()
                .filter(count -> count.state() == JobState.DEAD)
                .mapToLong(JobBoard.Count::count)
                .sum();
        HealthCheckResponseBuilder response =
                HealthCheckResponse.named("jobs").status(dead == 0).withData("dead", dead);
        if (dead > 0) {
            response.withData("detail", "GET /api/v1/jobs?state=dead says why.");
        }
        return response.build();
    }

    private static String absence(Node peer) {
        return peer.stopping()
                ? ", stopped"
                : ", silent for " + peer.silentFor().toSeconds() + " s";
    }
}
