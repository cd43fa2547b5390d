package dev.holdfast.browse;

import dev.holdfast.access.Caller;
import dev.holdfast.access.Needs;
import dev.holdfast.access.Scope;
import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Repository;
import dev.holdfast.replicas.Reads;
import dev.holdfast.storage.Sha;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;

@Path("/repositories/{id}/commits/{sha}")
@Tag(name = "Reading")
public class CommitsResource {
    private final Catalog catalog;
    private final Reads reads;

    CommitsResource(Catalog catalog, Reads reads) {
        this.catalog = catalog;
        this.reads = reads;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getCommit", summary = "Read a commit")
    public Uni<CommitView> get(@Context Caller caller, @RestPath long id, @RestPath String sha) {
        Sha commit = Sha.parse("sha", sha);
        return catalog.placement(Repository.visibleTo(caller, id))
                .chain(placement -> reads.call(placement, new CommitReading.ReadCommit(placement.target(), commit)));
    }
}
