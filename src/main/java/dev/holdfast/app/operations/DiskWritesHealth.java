package dev.holdfast.app.operations;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.health.api.Wellness;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.time.Duration;
import org.eclipse.microprofile.health.HealthCheckResponse;

/** Down while this node's disk is full or takes no file. It may still serve reads, so this is no matter of readiness. */
@Wellness
@Singleton
class DiskWritesHealth implements AsyncHealthCheck {
    private static final String NAME = "disk_writes";
    private static final Duration DEADLINE = Duration.ofSeconds(3);
    private static final int BLOCK = 4096;

    private final Disk disk;
    private final DiskWorkers workers;

    DiskWritesHealth(Disk disk, DiskWorkers workers) {
        this.disk = disk;
        this.workers = workers;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        return workers.call(this::write)
                .onFailure()
                .recoverWithItem(failure -> down(Problem.of(failure).detail()))
                .ifNoItem()
                .after(DEADLINE)
                .recoverWithItem(() -> down("The disk did not sync a file within " + DEADLINE.toSeconds() + " s."));
    }

    private HealthCheckResponse write() {
        disk.requireRoom(BLOCK);
        try (ScratchDirectory scratch = disk.scratch()) {
            disk.write(scratch.directory().resolve("health"), out -> out.write(new byte[BLOCK]));
            return HealthCheckResponse.up(NAME);
        } catch (IOException e) {
            return down("The disk takes no file (" + e + ").");
        }
    }

    private static HealthCheckResponse down(String detail) {
        return HealthCheckResponse.named(NAME).down().withData("detail", detail).build();
    }
}
