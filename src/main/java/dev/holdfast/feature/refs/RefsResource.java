package dev.holdfast.feature.refs;

import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.PinQueries;
import dev.holdfast.store.refs.RefsTable;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import java.util.function.Function;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that lists a repository's refs, from PostgreSQL. Keep-around refs are listed from the written pins. */
@Path("/repositories/{id}/refs")
@Tag(name = "Refs")
public class RefsResource {
    private static final String PREFIX =
            "Such as `refs/heads/`. Keep-around refs are listed only if it begins with `refs/keep-around/`.";

    private final Database database;
    private final Catalog catalog;
    private final RefsTable refs;
    private final PinQueries pins;

    RefsResource(Database database, Catalog catalog, RefsTable refs, PinQueries pins) {
        this.database = database;
        this.catalog = catalog;
        this.refs = refs;
        this.pins = pins;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listRefs", summary = "List refs, by name")
    public Uni<RestResponse<List<RefsTable.Ref>>> list(
            @Context Caller caller,
            @RestPath long id,
            @Parameter(description = PREFIX) @RestQuery @Nullable String prefix,
            @BeanParam Page page) {
        String start = prefix == null || prefix.isEmpty() ? "" : Input.line("prefix", prefix, RefName.MAX_BYTES);
        return catalog.get(Repository.visibleTo(caller, id))
                .chain(repository -> start.startsWith(RefName.KEEP_AROUND)
                        ? keepAround(repository.id(), start, page)
                        : refs.list(database, repository.id(), start, page.after(), page.fetch()))
                .map(found -> page.of(found, RefsTable.Ref::name));
    }

    private Uni<List<RefsTable.Ref>> keepAround(RepositoryId id, String prefix, Page page) {
        String start = prefix.substring(RefName.KEEP_AROUND.length());
        String after = page.after().replace(RefName.KEEP_AROUND, "");
        Function<Sha, RefsTable.Ref> toRef = sha -> new RefsTable.Ref(RefName.keepAround(sha), sha);
        return pins.written(database, id, start, after, page.fetch())
                .map(shas -> shas.stream().map(toRef).toList());
    }
}
