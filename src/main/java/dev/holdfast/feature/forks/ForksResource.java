package dev.holdfast.feature.forks;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.http.Page;
import dev.holdfast.platform.http.RequestOrigin;
import dev.holdfast.replication.create.RepositoryView;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.ForksTable;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.receipts.IdempotentRequest;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The routes that make and list a repository's forks. */
@Path("/repositories/{id}/forks")
@Tag(name = "Repositories")
public class ForksResource {
    private final Database database;
    private final Catalog catalog;
    private final ForksTable forks;
    private final ForkCreator creator;
    private final Idempotency idempotency;
    private final MixedVersions mixedVersions;

    ForksResource(
            Database database,
            Catalog catalog,
            ForksTable forks,
            ForkCreator creator,
            Idempotency idempotency,
            MixedVersions mixedVersions) {
        this.database = database;
        this.catalog = catalog;
        this.forks = forks;
        this.creator = creator;
        this.idempotency = idempotency;
        this.mixedVersions = mixedVersions;
    }

    public record NewFork(
            @Schema(required = true) @Nullable String relativePath,

            @Schema(description = "When the fork is to be deleted. If left out, it stays.") @Nullable
            Instant expiresAt) {}

    @POST
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "forkRepository", summary = "Fork a repository")
    public Uni<RestResponse<RepositoryView>> fork(
            @Context Caller caller,
            @RestPath long id,
            @BeanParam IdempotentRequest retry,
            NewFork body,
            @Context HttpServerRequest http) {
        RequestOrigin origin = RequestOrigin.of(http);
        String path =
                RepositoryName.parse(null, "relative_path", body.relativePath()).relativePath();
        IdempotencyKey key = idempotency.key(retry, body);
        ForkCreator.Request request =
                new ForkCreator.Request(new RepositoryId(id), path, body.expiresAt(), caller.name(), key);
        return idempotency
                .once(
                        key,
                        Repository.class,
                        () -> mixedVersions
                                .requireNone(FeatureLevel.LIFECYCLE, "that forks share files")
                                .chain(() -> creator.create(request)))
                .map(fork -> RepositoryView.created(fork, origin));
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listForks", summary = "List a repository's forks, oldest first")
    public Uni<RestResponse<List<RepositoryView>>> list(
            @Context Caller caller, @RestPath long id, @BeanParam Page page, @Context HttpServerRequest http) {
        RequestOrigin origin = RequestOrigin.of(http);
        Function<Repository, RepositoryView> view = fork -> RepositoryView.of(fork, origin);
        return catalog.get(Repository.visibleTo(caller, id))
                .chain(parent -> forks.list(database, caller, parent.id(), page.afterNumber(0), page.fetch()))
                .map(found -> page.of(found.stream().map(view).toList(), RepositoryView::id));
    }
}
