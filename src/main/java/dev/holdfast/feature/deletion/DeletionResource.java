package dev.holdfast.feature.deletion;

import dev.holdfast.feature.jobs.JobsResource;
import dev.holdfast.feature.repositories.Preconditions;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.http.RequestOrigin;
import dev.holdfast.replication.create.RepositoryView;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.jobs.Job;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.function.Consumer;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.parameters.RequestBody;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestHeader;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The routes that delete, purge and undelete repositories. */
@Path("/repositories")
@Tag(name = "Repositories")
public class DeletionResource {
    private static final String PURGE = "Remove it from every disk now, for good. The answer is then a job.";

    private final Catalog catalog;
    private final RepositoryDeleter deleter;
    private final RepositoryPurger purger;
    private final RepositoryUndeleter undeleter;
    private final MixedVersions mixedVersions;

    DeletionResource(
            Catalog catalog,
            RepositoryDeleter deleter,
            RepositoryPurger purger,
            RepositoryUndeleter undeleter,
            MixedVersions mixedVersions) {
        this.catalog = catalog;
        this.deleter = deleter;
        this.purger = purger;
        this.undeleter = undeleter;
        this.mixedVersions = mixedVersions;
    }

    public record UndeleteRequest(
            @Schema(description = "A new name, as when the old one has been taken.") @Nullable
            String relativePath) {}

    @DELETE
    @Path("/{id}")
    @Needs(Scope.ADMIN)
    @Operation(operationId = "deleteRepository", summary = "Delete or purge a repository")
    public Uni<RestResponse<Job>> delete(
            @Context Caller caller,
            @RestPath long id,
            @Parameter(description = PURGE) @RestQuery @Nullable Boolean purge,
            @RestHeader("If-Match") @Nullable String ifMatch) {
        return deleteOrPurge(caller, Repository.visibleTo(caller, id), purge, Preconditions.etagMatches(ifMatch));
    }

    @DELETE
    @Needs(Scope.ADMIN)
    @Operation(
            operationId = "deleteRepositoryByName",
            summary = "Delete or purge a repository that is known by its name")
    public Uni<RestResponse<Job>> deleteByName(
            @Context Caller caller,
            @RestQuery("relative_path") @Nullable String relativePath,
            @RestQuery("virtual_storage") @Nullable String virtualStorage,
            @Parameter(description = PURGE) @RestQuery @Nullable Boolean purge) {
        RepositoryName name = RepositoryName.parse(virtualStorage, "relative_path", relativePath);
        return catalog.find(caller, name)
                .chain(found -> deleteOrPurge(caller, found.id(), purge, Preconditions.stillNamed(name)));
    }

    @POST
    @Path("/{id}/undelete")
    @Needs(Scope.ADMIN)
    @Operation(operationId = "undeleteRepository", summary = "Bring a deleted repository back, with all that it had")
    public Uni<RestResponse<RepositoryView>> undelete(
            @Context Caller caller,
            @RestPath long id,
            @RequestBody(required = false) UndeleteRequest body,
            @Context HttpServerRequest http) {
        RequestOrigin origin = RequestOrigin.of(http);
        RepositoryId repository = Repository.visibleTo(caller, id);
        String path = body.relativePath() == null
                ? null
                : RepositoryName.parse(null, "relative_path", body.relativePath())
                        .relativePath();
        return mixedVersions
                .requireNone(FeatureLevel.LIFECYCLE, "an undelete")
                .chain(() -> undeleter.undelete(caller, repository, path))
                .map(back -> RepositoryView.ok(back, origin));
    }

    private Uni<RestResponse<Job>> deleteOrPurge(
            Caller caller, RepositoryId id, @Nullable Boolean purge, Consumer<Repository> precondition) {
        return Boolean.TRUE.equals(purge)
                ? purger.purge(id, caller.name(), precondition).map(JobsResource::accepted)
                : deleter.delete(id, caller.name(), precondition).map(deleted -> RestResponse.noContent());
    }
}
