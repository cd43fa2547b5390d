package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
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

/** The route that reads the diff between two commits. */
@Path("/repositories/{id}/diff")
@Tag(name = "Reading")
public class DiffResource {
    private static final int MAX_CONTEXT = 1_000_000;
    private static final String FROM = "The old revision. All zeros stand for an empty tree.";

    private final RevisionResolver revisions;

    DiffResource(RevisionResolver revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getDiff", summary = "Read the unified diff between two commits")
    public Uni<RestResponse<String>> diff(
            @BeanParam ReadRequest request,
            @Parameter(required = true, description = FROM) @RestQuery @Nullable String from,
            @Parameter(required = true, description = "The new revision.") @RestQuery @Nullable String to,
            @Parameter(description = "Only this file or directory.") @RestQuery @Nullable String path,
            @Parameter(description = "Lines of context: 3 by default.") @RestQuery @Nullable Long context) {
        Revision old = Revision.parse("from", from);
        boolean fromNothing = old.text().equals(Sha.ZERO);
        Revision head = Revision.parse("to", to);
        TreePath only = request.path();
        int lines = context == null ? 3 : (int) Input.between("context", context, 0, MAX_CONTEXT);
        return revisions
                .resolvePage(request, "", fromNothing ? List.of(head) : List.of(head, old))
                .chain(read -> {
                    DiffHandler.Options options = new DiffHandler.Options(
                            fromNothing ? null : read.commits().get(1), read.commit(), only, lines);
                    return read.unlessCached(() -> read.stream(
                            new DiffHandler.Diff(read.target(), options), "text/plain; charset=utf-8", null));
                });
    }
}
