package dev.holdfast.feature.history.blame;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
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

/** The route that reads a file's blame. A cursor holds the number of lines that the pages before it cover. */
@Path("/repositories/{id}/blame")
@Tag(name = "Reading")
public class BlameResource {
    private static final String REV = Revision.DESCRIPTION + " `HEAD` by default.";

    private final RevisionResolver revisions;

    BlameResource(RevisionResolver revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getBlame", summary = "List the commits that a file's lines come from")
    public Uni<RestResponse<List<BlameRange>>> blame(
            @BeanParam ReadRequest request,
            @Parameter(description = REV) @RestQuery @Nullable String rev,
            @Parameter(required = true, description = "The file.") @RestQuery @Nullable String path,
            @BeanParam Page page) {
        Input.required("path", path);
        TreePath file = request.path();
        int limit = page.fetch() - 1;
        return revisions
                .resolvePage(request, page.after(), List.of(Revision.orHead("rev", rev)))
                .chain(read -> read.unlessCached(() -> page(read, file, limit)));
    }

    private static Uni<RestResponse<List<BlameRange>>> page(ResolvedRead read, TreePath file, int limit) {
        BlameHandler.ReadBlame request =
                new BlameHandler.ReadBlame(read.target(), read.commit(), file, read.offset(), limit);
        return read.result(request, BlamePage.class).map(page -> read.page(page.shown(), page.next()));
    }
}
