package dev.holdfast.feature.refs;

import dev.holdfast.feature.refs.RevisionSearch.Match;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Page;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that finds the repositories which know a ref's name or a SHA. */
@Path("/revisions")
@Tag(name = "Refs")
public class RevisionsResource {
    private static final int MAX_BYTES = 1024;
    private static final String REV = "A ref's full or short name, or a SHA of 7 or more digits.";

    private final RevisionSearch revisions;

    RevisionsResource(RevisionSearch revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(
            operationId = "findRevision",
            summary = "Find the repositories that have a ref of this name, or a pin or a recent ref change of this SHA",
            description = "A page covers at most 2,000 repositories, so it may be empty and still lead to another.")
    public Uni<RestResponse<List<Match>>> find(
            @Context Caller caller,
            @Parameter(description = REV, required = true) @RestQuery @Nullable String rev,
            @BeanParam Page page) {
        String revision = Input.line("rev", rev == null ? null : rev.strip(), MAX_BYTES);
        int limit = page.fetch();
        return revisions
                .search(caller, revision, page.afterNumber(0), limit)
                .map(found -> found.searchedUpTo()
                        .filter(last -> found.matches().size() < limit)
                        .map(last -> page.withNextAfter(found.matches(), last))
                        .orElseGet(() -> page.of(found.matches(), Match::repositoryId)));
    }
}
