package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.history.diff.ChangesHandler.ListChanges;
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

/** The route that lists the files which differ between two commits. */
@Path("/repositories/{id}/changes")
@Tag(name = "Reading")
public class ChangesResource {
    private static final String FROM = DiffResource.FROM + " By default it is the first parent of `to`.";

    private final RevisionResolver revisions;

    ChangesResource(RevisionResolver revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listChanges", summary = "List the files that differ between two commits")
    public Uni<RestResponse<List<ChangeView>>> list(
            @BeanParam ReadRequest request,
            @Parameter(description = FROM) @RestQuery @Nullable String from,
            @BeanParam DiffParameters parameters,
            @BeanParam DiffOptions options,
            @Parameter(description = ChangeView.WITH_PATCH) @RestQuery @Nullable Boolean patch,
            @BeanParam Page page) {
        boolean withPatch = Boolean.TRUE.equals(patch);
        int limit = page.fetch() - 1;
        return revisions
                .resolvePage(request, page.after(), parameters.revisions(from))
                .chain(read -> {
                    DiffRange range = parameters.range(from, request, read);
                    ListChanges list = new ListChanges(
                            read.target(), range, options.ignoresWhitespace(), withPatch, read.offset(), limit);
                    return ChangePage.answer(read, list);
                });
    }
}
