package dev.holdfast.feature.history.search;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.history.TreePath;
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

/** The route that searches a commit's files. */
@Path("/repositories/{id}/search")
@Tag(name = "Reading")
public class SearchResource {
    private static final String QUERY = "The text to find within a line: at most 512 bytes.";

    private final RevisionResolver revisions;

    SearchResource(RevisionResolver revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "search", summary = "Find lines in a commit's text files")
    public Uni<RestResponse<List<SearchHit>>> search(
            @BeanParam ReadRequest request,
            @Parameter(description = Revision.DESCRIPTION + " `HEAD` by default.") @RestQuery @Nullable String rev,
            @Parameter(required = true, description = QUERY) @RestQuery @Nullable String q,
            @Parameter(description = "Whether `q` is a regular expression, in RE2's syntax.") @RestQuery @Nullable
                    Boolean regex,
            @Parameter(description = "Whether letters match in either case.") @RestQuery("ignore_case") @Nullable
                    Boolean ignoreCase,
            @Parameter(description = "Only this file or directory.") @RestQuery @Nullable String path,
            @BeanParam Page page) {
        SearchQuery query = SearchQuery.parse(q, Boolean.TRUE.equals(regex), Boolean.TRUE.equals(ignoreCase));
        TreePath only = request.path();
        int limit = page.fetch() - 1;
        return revisions
                .resolvePage(request, page.after(), List.of(Revision.orHead("rev", rev)))
                .chain(read -> read.unlessCached(() -> read.result(
                                new SearchHandler.Search(
                                        read.target(), read.commit(), only, query, read.position(), limit),
                                SearchHandler.SearchPage.class)
                        .map(found -> read.page(found.hits(), found.next()))));
    }
}
