package dev.holdfast.app.operations;

import static dev.holdfast.app.operations.HealthChecks.DEADLINE;
import static dev.holdfast.app.operations.HealthChecks.down;
import static dev.holdfast.app.operations.HealthChecks.downOnFailure;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.function.Function;
import org.eclipse.microprofile.health.HealthCheckResponse;

/** A health check that is down while the disk is full or takes no file. The disk may still serve reads, so readiness is not affected. */
@Wellness
@Singleton
class DiskWritesHealth implements AsyncHealthCheck {
    private static final String NAME = "disk_writes";
    private static final int BLOCK = 4096;

    private final Disk disk;
    private final DiskWorkers workers;

    DiskWritesHealth(Disk disk, DiskWorkers workers) {
        this.disk = disk;
        this.workers = workers;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        Function<Throwable, String> detail = failure -> Problem.of(failure).detail();
        Uni<HealthCheckResponse> check = downOnFailure(NAME, workers.call(this::write), detail);
        String late = "The disk did not sync a file within " + DEADLINE.toSeconds() + " s.";
        return check.ifNoItem().after(DEADLINE).recoverWithItem(() -> down(NAME, late));
    }

    private HealthCheckResponse write() {
        disk.requireRoom(BLOCK);
        try (ScratchDirectory scratch = disk.scratch()) {
            disk.write(scratch.directory().resolve("health"), out -> out.write(new byte[BLOCK]));
            return HealthCheckResponse.up(NAME);
        } catch (IOException e) {
            return down(NAME, "The disk takes no file (" + e + ").");
        }
    }
}
