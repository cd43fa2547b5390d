package dev.holdfast.feature.deletion;

import dev.holdfast.feature.repositories.Preconditions;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestHeader;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jspecify.annotations.Nullable;

/** The routes that delete repositories. */
@Path("/repositories")
@Tag(name = "Repositories")
public class DeletionResource {
    private final Catalog catalog;
    private final RepositoryDeleter deleter;

    DeletionResource(Catalog catalog, RepositoryDeleter deleter) {
        this.catalog = catalog;
        this.deleter = deleter;
    }

    @DELETE
    @Path("/{id}")
    @Needs(Scope.ADMIN)
    @Operation(operationId = "deleteRepository", summary = "Delete a repository")
    public Uni<Void> delete(
            @Context Caller caller, @RestPath long id, @RestHeader("If-Match") @Nullable String ifMatch) {
        return deleter.delete(Repository.visibleTo(caller, id), Preconditions.etagMatches(ifMatch));
    }

    @DELETE
    @Needs(Scope.ADMIN)
    @Operation(operationId = "deleteRepositoryByName", summary = "Delete a repository that is known by its name")
    public Uni<Void> deleteByName(
            @Context Caller caller,
            @RestQuery("relative_path") @Nullable String relativePath,
            @RestQuery("virtual_storage") @Nullable String virtualStorage) {
        RepositoryName name = RepositoryName.parse(virtualStorage, "relative_path", relativePath);
        return catalog.find(caller, name).chain(found -> deleter.delete(found.id(), Preconditions.stillNamed(name)));
    }
}
