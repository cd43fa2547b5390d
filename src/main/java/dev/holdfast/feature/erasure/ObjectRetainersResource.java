package dev.holdfast.feature.erasure;

import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.catalog.Repository;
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

/** The route that says where an object is still stored. */
@Path("/repositories/{id}/objects/{sha}/retained-by")
@Tag(name = "Reading")
public class ObjectRetainersResource {
    private static final String SHA = "The full ID of a blob, a tree, a commit or a tag.";
    private static final String FORKS = "Searches the repository's whole fork network, deleted repositories included.";

    private final NetworkSearch search;

    ObjectRetainersResource(NetworkSearch search) {
        this.search = search;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(
            operationId = "getObjectRetainers",
            summary = "List the repositories that still store an object, with what keeps it there")
    public Uni<RestResponse<List<StoringRepository>>> retainedBy(
            @Context Caller caller,
            @RestPath long id,
            @Parameter(description = SHA) @RestPath String sha,
            @Parameter(description = FORKS) @RestQuery @Nullable Boolean forks,
            @BeanParam Page page) {
        NetworkSearch.Question question = new NetworkSearch.Question(
                caller,
                Repository.visibleTo(caller, id),
                Input.sha("sha", sha),
                Boolean.TRUE.equals(forks),
                page.afterNumber(0),
                page.fetch() - 1);
        return search.page(question)
                .map(found -> found.endedEarly()
                        ? page.withNext(found.items(), last -> found.searchedUpTo())
                        : RestResponse.ok(found.items()));
    }
}
