package dev.holdfast.cluster;

import dev.holdfast.access.Caller;
import dev.holdfast.access.Needs;
import dev.holdfast.access.Scope;
import dev.holdfast.catalog.Repository;
import dev.holdfast.jobs.Job;
import dev.holdfast.jobs.JobsResource;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;

@Path("/repositories/{id}/verify")
@Tag(name = "Cluster")
public class VerificationResource {
    private final Verification verification;

    VerificationResource(Verification verification) {
        this.verification = verification;
    }

    @POST
    @Needs(Scope.ADMIN)
    @Operation(operationId = "verifyRepository", summary = "Check the refs and objects of every replica, and repair")
    public Uni<RestResponse<Job>> request(@Context Caller caller, @RestPath long id) {
        return verification.request(Repository.visibleTo(caller, id)).map(JobsResource::accepted);
    }
}
