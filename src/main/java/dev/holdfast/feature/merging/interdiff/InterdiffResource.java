package dev.holdfast.feature.merging.interdiff;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.history.diff.ChangePage;
import dev.holdfast.feature.history.diff.ChangeView;
import dev.holdfast.feature.history.diff.DiffOptions;
import dev.holdfast.feature.merging.interdiff.InterdiffHandler.ReadInterdiff;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.http.Page;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that lists what an author changed between two versions of a branch. */
@Path("/repositories/{id}/interdiff")
@Tag(name = "Reading")
public class InterdiffResource {
    private static final String BASE =
            "What that version was built on, or any later commit of the target branch. Its merge base with the head counts.";

    private final RevisionResolver revisions;

    InterdiffResource(RevisionResolver revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(
            operationId = "getInterdiff",
            summary = "List what changed between two versions of a branch, without what a rebase brought in")
    public Uni<RestResponse<List<ChangeView>>> list(
            @BeanParam ReadRequest request,
            @Parameter(required = true, description = "The old version.") @RestQuery("old_head") @Nullable
                    String oldHead,
            @Parameter(required = true, description = BASE) @RestQuery("old_base") @Nullable String oldBase,
            @Parameter(required = true, description = "The new version.") @RestQuery("new_head") @Nullable
                    String newHead,
            @Parameter(required = true, description = BASE) @RestQuery("new_base") @Nullable String newBase,
            @BeanParam DiffOptions options,
            @Parameter(description = ChangeView.WITH_PATCH) @RestQuery @Nullable Boolean patch,
            @BeanParam Page page) {
        List<Revision> named = List.of(
                Revision.parse("new_head", newHead),
                Revision.parse("new_base", newBase),
                Revision.parse("old_head", oldHead),
                Revision.parse("old_base", oldBase));
        int limit = page.fetch() - 1;
        return revisions.resolvePage(request, page.after(), named).chain(read -> {
            List<Sha> commits = read.commits();
            return ChangePage.answer(
                    read,
                    new ReadInterdiff(
                            read.target(),
                            commits.get(0),
                            commits.get(1),
                            commits.get(2),
                            commits.get(3),
                            request.path(),
                            options.ignoresWhitespace(),
                            Boolean.TRUE.equals(patch),
                            read.offset(),
                            limit));
        });
    }
}
