package dev.holdfast.cluster;

import dev.holdfast.access.Caller;
import dev.holdfast.access.Needs;
import dev.holdfast.access.Scope;
import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Losses;
import dev.holdfast.catalog.Repository;
import dev.holdfast.db.Database;
import dev.holdfast.storage.Loss;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;

@Path("/repositories/{id}/losses")
@Tag(name = "Cluster")
public class LossesResource {
    private final Database database;
    private final Catalog catalog;
    private final Losses losses;

    LossesResource(Database database, Catalog catalog, Losses losses) {
        this.database = database;
        this.catalog = catalog;
        this.losses = losses;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listLosses", summary = "List what each damaged replica that cannot be replaced has lost")
    public Uni<List<Loss>> list(@Context Caller caller, @RestPath long id) {
        return catalog.get(Repository.visibleTo(caller, id))
                .chain(repository -> losses.list(database, repository.id()));
    }
}
