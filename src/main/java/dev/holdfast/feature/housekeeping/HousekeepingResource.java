package dev.holdfast.feature.housekeeping;

import dev.holdfast.feature.jobs.JobsResource;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.replication.OperatorJobs;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.jobs.JobKey;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.time.Duration;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route by which an operator starts a {@link HousekeepingJob}. */
@Path("/repositories/{id}/housekeeping")
@Tag(name = "Upkeep")
public class HousekeepingResource {
    private static final long MAX_GRACE_SECONDS = Duration.ofDays(36_500).toSeconds();

    private final OperatorJobs jobs;

    HousekeepingResource(OperatorJobs jobs) {
        this.jobs = jobs;
    }

    public record HousekeepingRequest(
            @Schema(description = "The grace period for this one run. 0 prunes all that is unreachable.") @Nullable
            Long graceSeconds) {}

    @POST
    @Needs(Scope.ADMIN)
    @Operation(operationId = "housekeep", summary = "Repack and prune every replica")
    public Uni<RestResponse<Job>> request(@Context Caller caller, @RestPath long id, HousekeepingRequest body) {
        Long grace = body.graceSeconds();
        if (grace != null) {
            Input.between("grace_seconds", grace, 0, MAX_GRACE_SECONDS);
        }
        JobKey job = HousekeepingJob.job(Repository.visibleTo(caller, id), grace);
        return jobs.start(job).map(JobsResource::accepted);
    }
}
