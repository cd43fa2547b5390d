package dev.holdfast.feature.history.commits;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.ApiTimes;
import dev.holdfast.platform.http.Page;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that lists commits, as {@code git log} does. */
@Path("/repositories/{id}/commits")
@Tag(name = "Reading")
public class LogResource {
    private static final int MAX_AUTHOR_BYTES = 256;

    /** The longest link to a next page, without its origin. With the other headers, it fits the 4 KiB that proxies commonly allow. */
    private static final int MAX_LINK = 3000;

    private static final String REV = "Where to start: `HEAD` by default. " + Revision.DESCRIPTION;
    private static final String NOT = "Leaves out this revision and its ancestors.";
    private static final String PATH = "Only commits that change this file or directory. Renames are not followed.";
    private static final String FIRST_PARENT = "Follows only the first parent of a merge.";
    private static final String AUTHOR = "Only commits whose author's `Name <email>` contains this text, in any case.";
    private static final String SINCE = "Ends the list at the first commit that was committed before this time.";
    private static final String UNTIL = "Leaves out commits that were committed after this time.";

    private final RevisionResolver revisions;

    LogResource(RevisionResolver revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listCommits", summary = "List commits, as `git log` orders and simplifies them")
    public Uni<RestResponse<List<CommitView>>> list(
            @BeanParam ReadRequest request,
            @Parameter(description = REV) @RestQuery @Nullable String rev,
            @Parameter(description = NOT) @RestQuery @Nullable String not,
            @Parameter(description = PATH) @RestQuery @Nullable String path,
            @Parameter(description = FIRST_PARENT) @RestQuery("first_parent") @Nullable Boolean firstParent,
            @Parameter(description = AUTHOR) @RestQuery @Nullable String author,
            @Parameter(description = SINCE, schema = @Schema(format = "date-time")) @RestQuery @Nullable String since,
            @Parameter(description = UNTIL, schema = @Schema(format = "date-time")) @RestQuery @Nullable String until,
            @BeanParam Page page) {
        Revision start = Revision.orHead("rev", rev);
        List<Revision> range = not == null ? List.of(start) : List.of(start, Revision.parse("not", not));
        TreePath only = request.path();
        LogQuery.Filters filters = new LogQuery.Filters(
                Input.optionalLine("author", author, MAX_AUTHOR_BYTES),
                since == null ? null : ApiTimes.parse("since", since),
                until == null ? null : ApiTimes.parse("until", until));
        int limit = page.fetch() - 1;
        return revisions.resolvePage(request, page.after(), range).chain(read -> {
            Sha excluded = not == null ? null : read.commits().get(1);
            LogQuery query = new LogQuery(read.commit(), excluded, only, Boolean.TRUE.equals(firstParent), filters);
            return read.unlessCached(() -> page(read, query, limit));
        });
    }

    private static Uni<RestResponse<List<CommitView>>> page(ResolvedRead read, LogQuery query, int limit) {
        return read.result(
                        new LogHandler.ReadLog(read.target(), query, limit, read.position(), room(read)),
                        LogHandler.LogPage.class)
                .map(found -> read.page(found.commits(), found.next()));
    }

    /** How many characters a position may have. The cursor holds it in Base64, after the commits. */
    private static int room(ResolvedRead read) {
        int rest =
                read.http().request().uri().replaceAll("[?&]cursor=[^&]*", "").length() + "&cursor=".length();
        return (MAX_LINK - rest) * 3 / 4 - read.commits().size() * Sha.ZERO.length() - 1;
    }
}
