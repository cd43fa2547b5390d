package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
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

/** The route that reads the diff between two commits. */
@Path("/repositories/{id}/diff")
@Tag(name = "Reading")
public class DiffResource {
    static final String FROM = "The old revision. All zeros stand for an empty tree.";

    private static final int MAX_CONTEXT = 1_000_000;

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
            @BeanParam DiffParameters parameters,
            @BeanParam DiffOptions options,
            @Parameter(description = "Lines of context: 3 by default.") @RestQuery @Nullable Long context) {
        int lines =
                context == null ? FileComparer.USUAL_CONTEXT : (int) Input.between("context", context, 0, MAX_CONTEXT);
        return revisions
                .resolvePage(request, "", parameters.revisions(Input.required("from", from)))
                .chain(read -> {
                    DiffHandler.ReadDiff diff = new DiffHandler.ReadDiff(
                            read.target(), parameters.range(from, request, read), lines, options.ignoresWhitespace());
                    return read.unlessCached(() -> read.stream(diff, "text/plain; charset=utf-8", null));
                });
    }
}
