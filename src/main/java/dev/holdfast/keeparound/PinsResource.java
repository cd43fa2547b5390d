package dev.holdfast.keeparound;

import dev.holdfast.access.Caller;
import dev.holdfast.access.Needs;
import dev.holdfast.access.Scope;
import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Repository;
import dev.holdfast.db.Database;
import dev.holdfast.pins.PinQueries;
import dev.holdfast.pins.PinQueries.OwnedPin;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Input;
import dev.holdfast.problem.Page;
import dev.holdfast.storage.Sha;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

@Path("/repositories/{id}/pins")
@Tag(name = "Keep-around")
public class PinsResource {
    private final Database database;
    private final Catalog catalog;
    private final PinQueries pins;
    private final Releasing releasing;

    PinsResource(Database database, Catalog catalog, PinQueries pins, Releasing releasing) {
        this.database = database;
        this.catalog = catalog;
        this.pins = pins;
        this.releasing = releasing;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listPins", summary = "List a repository's pins, by SHA")
    public Uni<RestResponse<List<OwnedPin>>> list(
            @Context Caller caller, @RestPath long id, @RestQuery @Nullable String owner, @BeanParam Page page) {
        String only = Input.optionalLine("owner", owner, KeepAroundRequest.MAX_OWNER_BYTES);
        return catalog.get(Repository.visibleTo(caller, id))
                .chain(repository -> pins.list(database, repository.id(), only, page.after(), page.fetch()))
                .map(found -> page.of(found, OwnedPin::sha));
    }

    @GET
    @Path("/{sha}")
    @Needs(Scope.READ)
    @Operation(operationId = "getPin", summary = "Read one pin, with its owners")
    public Uni<OwnedPin> get(@Context Caller caller, @RestPath long id, @RestPath String sha) {
        Sha commit = Sha.parse("sha", sha);
        return catalog.get(Repository.visibleTo(caller, id))
                .chain(repository -> pins.describe(database, repository.id(), List.of(commit)))
                .map(found -> found.stream()
                        .findFirst()
                        .orElseThrow(() ->
                                ErrorCode.NOT_FOUND.because(commit + " is not pinned in repository " + id + ".")));
    }

    /** An empty {@code sha} is refused: taking it for "all" would release far more than was meant. */
    @DELETE
    @Needs(Scope.WRITE)
    @Operation(operationId = "releasePins", summary = "Release an owner's pins: all, or one")
    public Uni<Void> release(
            @Context Caller caller,
            @RestPath long id,
            @RestQuery @Nullable String owner,
            @RestQuery @Nullable String sha,
            @Context UriInfo uri) {
        Set<String> parameters = uri.getQueryParameters().keySet();
        parameters.stream()
                .filter(name -> !Set.of("owner", "sha").contains(name))
                .findFirst()
                .ifPresent(name -> {
                    throw Input.invalid(name, "is not a parameter of this call, which takes owner and sha");
                });
        return releasing.release(
                Repository.visibleTo(caller, id),
                Input.line("owner", owner, KeepAroundRequest.MAX_OWNER_BYTES),
                parameters.contains("sha") ? Sha.parse("sha", Objects.toString(sha, "")) : null);
    }
}
