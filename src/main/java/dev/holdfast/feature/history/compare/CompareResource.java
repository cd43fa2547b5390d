package dev.holdfast.feature.history.compare;

import dev.holdfast.feature.history.ContentResponses;
import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that compares two commits. */
@Path("/repositories/{id}/compare")
@Tag(name = "Reading")
public class CompareResource {
    private static final String STATS =
            "Whether to count the changed files and lines, which takes a diff. True by default.";

    private final RevisionResolver revisions;

    CompareResource(RevisionResolver revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(
            operationId = "compare",
            summary = "Compare two commits: merge base, ahead and behind, and the totals of the changes")
    public Uni<RestResponse<Comparison>> compare(
            @BeanParam ReadRequest request,
            @Parameter(required = true, description = "The revision to merge into.") @RestQuery @Nullable String base,
            @Parameter(required = true, description = "The revision that has the changes.") @RestQuery @Nullable
                    String head,
            @Parameter(description = STATS) @RestQuery @Nullable Boolean stats) {
        Revision target = Revision.parse("base", base);
        return revisions
                .resolve(request, Revision.parse("head", head), target)
                .chain(read -> read.unlessCached(() -> answer(read, stats == null || stats)));
    }

    private static Uni<RestResponse<Comparison>> answer(ResolvedRead read, boolean stats) {
        return read.result(
                        new CompareHandler.Compare(read.target(), read.commits().get(1), read.commit(), stats),
                        Comparison.class)
                .map(comparison -> {
                    if (stats && comparison.filesChanged() == null) {
                        // The next try may have the time or the memory for the totals, so it must not get a 304.
                        read.http().response().putHeader("ETag", ContentResponses.weakEtag(comparison.toString()));
                    }
                    return RestResponse.ok(comparison);
                });
    }
}
