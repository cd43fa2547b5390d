package dev.holdfast.disk;

import dev.holdfast.platform.errors.Problem;
import io.smallrye.health.api.AsyncHealthCheck;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

/** The readiness check that fails when the disk is gone. A full disk passes, because the node can still serve reads. */
@Readiness
@Singleton
class DiskHealth implements AsyncHealthCheck {
    private final Disk disk;
    private final DiskWorkers workers;

    DiskHealth(Disk disk, DiskWorkers workers) {
        this.disk = disk;
        this.workers = workers;
    }

    @Override
    public Uni<HealthCheckResponse> call() {
        return workers.call(() -> {
                    disk.requirePresent();
                    return HealthCheckResponse.named("disk")
                            .up()
                            .withData("free_bytes", disk.root().toFile().getUsableSpace())
                            .build();
                })
                .onFailure()
                .recoverWithItem(failure -> HealthCheckResponse.named("disk")
                        .down()
                        .withData("detail", Problem.of(failure).detail())
                        .build());
    }
}
