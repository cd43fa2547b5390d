package dev.holdfast.feature.cluster;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;

/** The API call that lists the repositories with fewer current replicas on healthy nodes than their replication factor. */
@Path("/dataloss")
@Tag(name = "Cluster")
public class DatalossResource {
    private final Catalog catalog;
    private final ReplicaCensus census;
    private final RosterLoader rosters;

    DatalossResource(Catalog catalog, ReplicaCensus census, RosterLoader rosters) {
        this.catalog = catalog;
        this.census = census;
        this.rosters = rosters;
    }

    public record Shortfall(
            RepositoryId repositoryId,
            String virtualStorage,
            String relativePath,
            long generation,
            int replicationFactor,

            @Schema(description = "Those on healthy nodes. With none, it cannot be read.")
            int currentReplicas,

            @Schema(description = "Whether they are a majority.")
            boolean writable,

            List<ReplicaView> replicas) {

        static Shortfall of(Placement placement, NodeRoster roster) {
            Repository repository = placement.repository();
            List<String> serving = placement.nodes(roster.serves(placement));
            return new Shortfall(
                    repository.id(),
                    repository.name().virtualStorage(),
                    repository.name().relativePath(),
                    repository.generation(),
                    repository.replicationFactor(),
                    serving.size(),
                    placement.isMajority(serving),
                    ReplicaView.of(placement, roster));
        }
    }

    @GET
    @Needs(Scope.READ)
    @Operation(
            operationId = "listDataloss",
            summary = "List the repositories that are short of current replicas, by ID")
    public Uni<RestResponse<List<Shortfall>>> list(
            @Context Caller caller,
            @Parameter(description = "Only those with no current replica on a healthy node.") @RestQuery
                    boolean unreadable,
            @BeanParam Page page) {
        RepositoryId after = new RepositoryId(page.afterNumber(0));
        int limit = page.fetch();
        return rosters.fresh()
                .chain(roster -> census.shortOfReplicas(roster, caller, unreadable, after, limit)
                        .onItem()
                        .transformToMulti(Multi.createFrom()::iterable)
                        .onItem()
                        .transformToUniAndConcatenate(catalog::placement)
                        .map(placement -> Shortfall.of(placement, roster))
                        .collect()
                        .asList())
                // A listed repository was deleted meanwhile. Leaving it out would make this page look like the last.
                .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                .retry()
                .indefinitely()
                .map(found -> page.of(found, Shortfall::repositoryId));
    }
}
