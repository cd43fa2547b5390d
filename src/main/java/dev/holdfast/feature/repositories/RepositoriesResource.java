package dev.holdfast.feature.repositories;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.http.Page;
import dev.holdfast.platform.http.RequestOrigin;
import dev.holdfast.replication.create.RepositoryCreator;
import dev.holdfast.replication.create.RepositoryView;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryListing;
import dev.holdfast.store.catalog.RepositoryListing.Listed;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.receipts.IdempotentRequest;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PATCH;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestHeader;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The routes that create, find and change repositories. */
@Path("/repositories")
@Tag(name = "Repositories")
public class RepositoriesResource {
    private final Catalog catalog;
    private final RepositoryListing listing;
    private final RepositoryCreator creator;
    private final RepositoryService repositories;
    private final Idempotency idempotency;
    private final int defaultFactor;

    RepositoriesResource(
            Catalog catalog,
            RepositoryListing listing,
            RepositoryCreator creator,
            RepositoryService repositories,
            Idempotency idempotency,
            Settings settings) {
        this.catalog = catalog;
        this.listing = listing;
        this.creator = creator;
        this.repositories = repositories;
        this.idempotency = idempotency;
        this.defaultFactor = settings.node().replicationFactor();
    }

    public record CreateRepository(
            @Schema(required = true) @Nullable String relativePath,
            @Nullable String virtualStorage,

            @Schema(description = "If left out, the first branch that is pushed.") @Nullable
            String defaultBranch,

            @Nullable Long replicationFactor) {}

    public record RenameRepository(
            @Schema(required = true) @Nullable String from,
            @Schema(required = true) @Nullable String to,
            @Nullable String virtualStorage) {}

    @POST
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "createRepository", summary = "Create an empty repository")
    public Uni<RestResponse<RepositoryView>> create(
            @Context Caller caller,
            @BeanParam IdempotentRequest retry,
            CreateRepository body,
            @Context HttpServerRequest http) {
        RequestOrigin origin = RequestOrigin.of(http);
        NewRepository wanted = new NewRepository(
                RepositoryName.parse(body.virtualStorage(), "relative_path", body.relativePath()),
                body.defaultBranch() == null ? null : NewRepository.parseBranch(body.defaultBranch()),
                body.replicationFactor() == null ? defaultFactor : NewRepository.parseFactor(body.replicationFactor()));
        IdempotencyKey key = idempotency.key(retry, body);
        return idempotency
                .once(key, Repository.class, () -> creator.create(wanted.by(caller.name()), key))
                .map(repository -> RepositoryView.created(repository, origin));
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listRepositories", summary = "List or search repositories")
    public Uni<RestResponse<List<ListedRepository>>> list(
            @Context Caller caller,
            @BeanParam ListingParameters parameters,
            @BeanParam Page page,
            @Context HttpServerRequest http) {
        RequestOrigin origin = RequestOrigin.of(http);
        RepositoryListing.Query query = parameters.check(caller);
        if (parameters.deleted) {
            caller.require(Scope.ADMIN);
            return listing.deleted(query, page.after(), page.fetch())
                    .map(found -> answer(page, found, deleted -> ListedRepository.of(deleted, origin)));
        }
        return listing.live(query, page.after(), page.fetch())
                .map(found -> answer(page, found, live -> ListedRepository.of(live, origin)));
    }

    private static <T> RestResponse<List<ListedRepository>> answer(
            Page page, List<Listed<T>> found, Function<T, ListedRepository> view) {
        List<ListedRepository> views =
                found.stream().map(Listed::item).map(view).toList();
        return page.of(views, last -> found.get(views.indexOf(last)).cursor());
    }

    @GET
    @Path("/{id}")
    @Needs(Scope.READ)
    @Operation(operationId = "getRepository", summary = "Read a repository")
    public Uni<RestResponse<RepositoryView>> get(
            @Context Caller caller, @RestPath long id, @Context HttpServerRequest http) {
        RequestOrigin origin = RequestOrigin.of(http);
        return catalog.get(Repository.visibleTo(caller, id)).map(repository -> RepositoryView.ok(repository, origin));
    }

    @PATCH
    @Path("/{id}")
    @Needs(Scope.ADMIN)
    @Operation(operationId = "updateRepository", summary = "Rename a repository, or change its settings")
    public Uni<RestResponse<RepositoryView>> update(
            @Context Caller caller,
            @RestPath long id,
            @RestHeader("If-Match") @Nullable String ifMatch,
            RepositoryChange change,
            @Context HttpServerRequest http) {
        RequestOrigin origin = RequestOrigin.of(http);
        RepositoryId repositoryId = Repository.visibleTo(caller, id);
        return repositories
                .update(
                        repositoryId,
                        change,
                        caller.name(),
                        mayChange(caller, change).andThen(Preconditions.etagMatches(ifMatch)))
                .map(repository -> RepositoryView.ok(repository, origin));
    }

    @POST
    @Path("/rename")
    @Needs(Scope.ADMIN)
    @Operation(operationId = "renameRepository", summary = "Rename a repository that is known by its name")
    public Uni<RestResponse<RepositoryView>> rename(
            @Context Caller caller, RenameRepository body, @Context HttpServerRequest http) {
        RequestOrigin origin = RequestOrigin.of(http);
        RepositoryName from = RepositoryName.parse(body.virtualStorage(), "from", body.from());
        RepositoryName to = RepositoryName.parse(body.virtualStorage(), "to", body.to());
        RepositoryChange change = RepositoryChange.rename(to.relativePath());
        return catalog.find(caller, from)
                .chain(found -> repositories.update(
                        found.id(),
                        change,
                        caller.name(),
                        Preconditions.stillNamed(from).andThen(mayChange(caller, change))))
                .map(repository -> RepositoryView.ok(repository, origin));
    }

    /**
     * Only an unlimited admin may rename, since "that name is taken" would reveal a repository that the caller cannot see. The same goes
     * for the quota and for a later expiry, by which the admin of a single repository could lift its limits.
     */
    private static Consumer<Repository> mayChange(Caller caller, RepositoryChange change) {
        return repository -> {
            if (!change.applyTo(repository).name().equals(repository.name())
                    || !Objects.equals(change.quotaFor(repository), repository.quotaBytes())
                    || change.postponesExpiryOf(repository)) {
                caller.requireUnlimitedAdmin();
            }
        };
    }
}
