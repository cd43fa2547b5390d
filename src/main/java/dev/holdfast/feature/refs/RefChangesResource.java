package dev.holdfast.feature.refs;

import dev.holdfast.model.RefName;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.refs.RefHistory;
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

/** The route that reads a repository's ref log. */
@Path("/repositories/{id}/ref-changes")
@Tag(name = "Refs")
public class RefChangesResource {
    private static final String REF = "A full ref name. Without it, all refs but the keep-around ones.";

    private final Database database;
    private final Catalog catalog;
    private final RefHistory history;

    RefChangesResource(Database database, Catalog catalog, RefHistory history) {
        this.database = database;
        this.catalog = catalog;
        this.history = history;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listRefChanges", summary = "Read the history of refs, newest first")
    public Uni<RestResponse<List<RefHistory.Change>>> list(
            @Context Caller caller,
            @RestPath long id,
            @Parameter(description = REF) @RestQuery @Nullable String ref,
            @BeanParam Page page) {
        RefName name = ref == null ? null : Input.refName("ref", ref);
        return catalog.get(Repository.visibleTo(caller, id))
                .chain(repository -> history.list(database, repository.id(), name, page.after(), page.fetch()))
                .map(found -> page.of(found, RefHistory.Change::key));
    }
}
