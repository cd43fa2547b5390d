package dev.holdfast.feature.recovery;

import dev.holdfast.feature.jobs.JobsResource;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.replication.OperatorJobs;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.jobs.Job;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;

/** The route by which an operator starts a {@link VerificationJob}. */
@Path("/repositories/{id}/verify")
@Tag(name = "Cluster")
public class VerificationResource {
    private final OperatorJobs jobs;

    VerificationResource(OperatorJobs jobs) {
        this.jobs = jobs;
    }

    @POST
    @Needs(Scope.ADMIN)
    @Operation(operationId = "verifyRepository", summary = "Check the refs and objects of every replica, and repair")
    public Uni<RestResponse<Job>> request(@Context Caller caller, @RestPath long id) {
        return jobs.start(VerificationJob.job(Repository.visibleTo(caller, id))).map(JobsResource::accepted);
    }
}
