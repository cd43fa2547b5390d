package dev.holdfast.browse;

import dev.holdfast.access.Caller;
import dev.holdfast.access.Needs;
import dev.holdfast.access.Scope;
import dev.holdfast.catalog.Catalog;
import dev.holdfast.catalog.Repository;
import dev.holdfast.db.Database;
import dev.holdfast.pins.PinQueries;
import dev.holdfast.problem.Input;
import dev.holdfast.problem.Page;
import dev.holdfast.reflog.Refs;
import dev.holdfast.storage.RefName;
import dev.holdfast.storage.RepositoryId;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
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

@Path("/repositories/{id}/refs")
@Tag(name = "Refs")
public class RefsResource {
    private final Database database;
    private final Catalog catalog;
    private final Refs refs;
    private final PinQueries pins;

    RefsResource(Database database, Catalog catalog, Refs refs, PinQueries pins) {
        this.database = database;
        this.catalog = catalog;
        this.refs = refs;
        this.pins = pins;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listRefs", summary = "List refs, by name")
    public Uni<RestResponse<List<Refs.Ref>>> list(
            @Context Caller caller,
            @RestPath long id,
            @Parameter(
                            description =
                                    "Such as `refs/heads/`. Keep-around refs are listed only if it begins with `refs/keep-around/`.")
                    @RestQuery
                    @Nullable
                    String prefix,
            @BeanParam Page page) {
        String start = prefix == null || prefix.isEmpty() ? "" : Input.line("prefix", prefix, RefName.MAX_BYTES);
        return catalog.get(Repository.visibleTo(caller, id))
                .chain(repository -> start.startsWith(RefName.KEEP_AROUND)
                        ? keepAround(repository.id(), start, page)
                        : refs.list(database, repository.id(), start, page.after(), page.fetch()))
                .map(found -> page.of(found, Refs.Ref::name));
    }

    private Uni<List<Refs.Ref>> keepAround(RepositoryId id, String prefix, Page page) {
        return pins.written(
                        database,
                        id,
                        prefix.substring(RefName.KEEP_AROUND.length()),
                        page.after().replace(RefName.KEEP_AROUND, ""),
                        page.fetch())
                .map(shas -> shas.stream()
                        .map(sha -> new Refs.Ref(RefName.keepAround(sha), sha))
                        .toList());
    }
}
