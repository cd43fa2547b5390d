package dev.holdfast.feature.history.blame;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.platform.access.Capacity;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Cursors;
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

    private static final int MAX_LIMIT = 1000;

    /** Each page walks the history again, so a file should take as few pages as it can. */
    private static final String LIMIT =
            "Ranges per page, at most 1,000. Without it, a page has as many as fit in 16 MiB.";

    /** The JSON is held as it is written, and again as it is sent. */
    private static final int JSON_COPIES = 2;

    private final RevisionResolver revisions;
    private final Capacity capacity;

    BlameResource(RevisionResolver revisions, Capacity capacity) {
        this.capacity = capacity;
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getBlame", summary = "List the commits that a file's lines come from")
    public Uni<RestResponse<List<BlameRange>>> blame(
            @BeanParam ReadRequest request,
            @Parameter(description = REV) @RestQuery @Nullable String rev,
            @Parameter(required = true, description = "The file.") @RestQuery @Nullable String path,
            @Parameter(description = LIMIT) @RestQuery @Nullable Long limit,
            @Parameter(description = Cursors.DESCRIPTION) @RestQuery @Nullable String cursor) {
        Input.required("path", path);
        TreePath file = request.path();
        int ranges = limit == null ? Integer.MAX_VALUE : (int) Input.between("limit", limit, 1, MAX_LIMIT);
        return revisions
                .resolvePage(request, Cursors.key(cursor), List.of(Revision.orHead("rev", rev)))
                .chain(read -> read.unlessCached(() -> page(read, file, ranges)));
    }

    private Uni<RestResponse<List<BlameRange>>> page(ResolvedRead read, TreePath file, int limit) {
        BlameHandler.ReadBlame request =
                new BlameHandler.ReadBlame(read.target(), read.commit(), file, read.offset(), limit);
        return read.result(request, BlamePage.class).map(page -> {
            capacity.claimMemory(read.http(), JSON_COPIES * page.bytes());
            return read.page(page.shown(), page.next());
        });
    }
}
