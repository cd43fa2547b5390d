package dev.holdfast.feature.keeparound;

import static dev.holdfast.platform.async.Unis.failIf;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.pins.PinQueries.OwnedPin;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The routes that read and release a repository's pins. */
@Path("/repositories/{id}/pins")
@Tag(name = "Keep-around")
public class PinsResource {
    private final Database database;
    private final Catalog catalog;
    private final PinQueries pins;
    private final PinReleaser releaser;

    PinsResource(Database database, Catalog catalog, PinQueries pins, PinReleaser releaser) {
        this.database = database;
        this.catalog = catalog;
        this.pins = pins;
        this.releaser = releaser;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listPins", summary = "List a repository's pins, by SHA")
    public Uni<RestResponse<List<OwnedPin>>> list(
            @Context Caller caller, @RestPath long id, @RestQuery @Nullable String owner, @BeanParam Page page) {
        String only = Input.optionalLine("owner", owner, Ownership.MAX_OWNER_BYTES);
        return catalog.get(Repository.visibleTo(caller, id))
                .chain(repository -> pins.list(database, repository.id(), only, page.after(), page.fetch()))
                .map(found -> page.of(found, OwnedPin::sha));
    }

    @GET
    @Path("/{sha}")
    @Needs(Scope.READ)
    @Operation(operationId = "getPin", summary = "Read one pin, with its owners")
    public Uni<OwnedPin> get(@Context Caller caller, @RestPath long id, @RestPath String sha) {
        Sha commit = Input.sha("sha", sha);
        RepositoryId repository = Repository.visibleTo(caller, id);
        return catalog.get(repository)
                .chain(() -> pins.describe(database, repository, List.of(commit)))
                .map(found -> found.stream().findFirst().orElseThrow(() -> notPinned(repository, commit)));
    }

    @GET
    @Path("/{sha}/owners")
    @Needs(Scope.READ)
    @Operation(operationId = "listPinOwners", summary = "List all of a pin's owners, by name")
    public Uni<RestResponse<List<Ownership>>> owners(
            @Context Caller caller, @RestPath long id, @RestPath String sha, @BeanParam Page page) {
        Sha commit = Input.sha("sha", sha);
        RepositoryId repository = Repository.visibleTo(caller, id);
        return catalog.get(repository)
                .chain(() -> pins.owners(database, repository, commit, page.after(), page.fetch()))
                .call(found -> failIf(found.isEmpty() && page.after().isEmpty(), () -> notPinned(repository, commit)))
                .map(found -> page.of(found, Ownership::owner));
    }

    @DELETE
    @Needs(Scope.WRITE)
    @Operation(operationId = "releasePins", summary = "Release an owner's pins: all, or one")
    public Uni<Void> release(
            @Context Caller caller,
            @RestPath long id,
            @RestQuery @Nullable String owner,
            @RestQuery @Nullable String sha) {
        RepositoryId repository = Repository.visibleTo(caller, id);
        String name = Input.line("owner", owner, Ownership.MAX_OWNER_BYTES);
        return releaser.release(repository, name, sha == null ? null : Input.sha("sha", sha), caller.name());
    }

    private static Problem notPinned(RepositoryId id, Sha commit) {
        return ErrorCode.NOT_FOUND.because(commit + " is not pinned in repository " + id + ".");
    }
}
