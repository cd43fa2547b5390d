package dev.holdfast.feature.history.retainers;

import static dev.holdfast.feature.history.ContentResponses.unlessCached;
import static dev.holdfast.feature.history.ContentResponses.weakEtag;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.history.retainers.RetainerSearch.FindRetainers;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Cursors;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import java.util.Set;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that says what retains a commit. */
@Path("/repositories/{id}/commits/{rev}/retained-by")
@Tag(name = "Reading")
public class RetainersResource {
    private static final int MAX_RETAINERS = 10_000;
    private static final String LIMIT = "Items in each of the three lists: 1,000 by default, at most 10,000.";

    private final RevisionResolver revisions;

    RetainersResource(RevisionResolver revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(
            operationId = "getRetainers",
            summary = "Find the refs, pins and log entries that keep a commit, through its descendants too")
    public Uni<RestResponse<Retainers>> retainedBy(
            @BeanParam ReadRequest request,
            @Parameter(description = Revision.DESCRIPTION) @RestPath String rev,
            @Parameter(description = LIMIT) @RestQuery @Nullable Long limit,
            @Parameter(description = Cursors.DESCRIPTION) @RestQuery @Nullable String cursor) {
        int perList = limit == null ? 1000 : (int) Input.between("limit", limit, 1, MAX_RETAINERS);
        return revisions
                .resolvePage(request, Cursors.key(cursor), List.of(Revision.parse("rev", rev)))
                .chain(read -> search(read, perList));
    }

    /** Refs and pins change while the commit stays, so the ETag comes from the answer itself. */
    private static Uni<RestResponse<Retainers>> search(ResolvedRead read, int perList) {
        Set<RepositoryId> visible = Caller.of(read.http()).repositoryIds();
        FindRetainers search = new FindRetainers(
                read.target(), read.commit(), visible, RetainerCursor.parse(read.position()), perList);
        return read.result(search, RetainerSearch.RetainerPage.class)
                .chain(page -> unlessCached(
                        read.http(),
                        weakEtag(page.toString()),
                        () -> just(read.page(
                                page.retainers(),
                                page.next().hasMore() ? page.next().key() : null))));
    }
}
