package dev.holdfast.feature.cluster;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;

/** The API call that lists a repository's replicas. */
@Path("/repositories/{id}/replicas")
@Tag(name = "Cluster")
public class ReplicasResource {
    private final Catalog catalog;
    private final RosterLoader rosters;

    ReplicasResource(Catalog catalog, RosterLoader rosters) {
        this.catalog = catalog;
        this.rosters = rosters;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(
            operationId = "listReplicas",
            summary = "List a repository's replicas, in the order in which they are primary")
    public Uni<List<ReplicaView>> list(@Context Caller caller, @RestPath long id) {
        return catalog.placement(Repository.visibleTo(caller, id))
                .chain(placement -> rosters.fresh().map(roster -> ReplicaView.of(placement, roster)));
    }
}
