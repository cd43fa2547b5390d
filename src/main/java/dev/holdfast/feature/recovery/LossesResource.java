package dev.holdfast.feature.recovery;

import dev.holdfast.model.Loss;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.http.Cursors;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.LossesTable;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that lists what salvaged replicas have lost, a page of entries at a time. */
@Path("/repositories/{id}/losses")
@Tag(name = "Cluster")
public class LossesResource {
    private static final int ENTRIES_PER_PAGE = 10_000;

    private final Database database;
    private final Catalog catalog;
    private final LossesTable losses;

    LossesResource(Database database, Catalog catalog, LossesTable losses) {
        this.database = database;
        this.catalog = catalog;
        this.losses = losses;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listLosses", summary = "List what each damaged replica that cannot be replaced has lost")
    public Uni<RestResponse<List<Loss>>> list(
            @Context Caller caller,
            @RestPath long id,
            @Parameter(description = Cursors.DESCRIPTION) @RestQuery @Nullable String cursor,
            @Context RoutingContext context) {
        int skip = entriesBefore(cursor);
        int end = skip + ENTRIES_PER_PAGE;
        return catalog.get(Repository.visibleTo(caller, id))
                .chain(repository -> losses.list(database, repository.id(), skip, ENTRIES_PER_PAGE))
                .map(page -> page.stream().anyMatch(loss -> loss.exceeds(end))
                        ? Cursors.continued(context.request(), page, Integer.toString(end))
                        : RestResponse.ok(page));
    }

    private static int entriesBefore(@Nullable String cursor) {
        String key = Cursors.key(cursor);
        if (!key.matches("\\d{0,9}")) {
            throw Page.badCursor();
        }
        return key.isEmpty() ? 0 : Integer.parseInt(key);
    }
}
