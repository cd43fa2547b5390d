package dev.holdfast.feature.repositories;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.http.RequestOrigin;
import dev.holdfast.replication.create.RepositoryView;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.RepositoryName;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/**
 * The route that finds a repository by its name, which a forge calls for nearly every page. As a class of its own, it is matched before
 * the many routes below {@code /repositories/{id}} are tried. It also reads its caller from the request, which is quicker than
 * having the caller injected.
 */
@Path("/repositories/lookup")
@Tag(name = "Repositories")
public class LookupResource {
    private final Catalog catalog;

    LookupResource(Catalog catalog) {
        this.catalog = catalog;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "lookUpRepository", summary = "Find a repository by its name")
    public Uni<RestResponse<RepositoryView>> lookUp(
            @RestQuery("relative_path") @Nullable String relativePath,
            @RestQuery("virtual_storage") @Nullable String virtualStorage,
            @Context RoutingContext context) {
        RequestOrigin origin = RequestOrigin.of(context.request());
        return catalog.find(Caller.of(context), RepositoryName.parse(virtualStorage, "relative_path", relativePath))
                .map(repository -> RepositoryView.ok(repository, origin));
    }
}
