package dev.holdfast.feature.history.branches;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.http.Page;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.extensions.Extension;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The routes that read tags. */
@Path("/repositories/{id}/tags")
@Tag(name = "Reading")
public class TagsResource {
    private static final String SORT =
            "`name`, the default, or `latest`: newest first, by the tagger's date, or the committer's for a lightweight tag.";

    private final RefSelector selector;

    TagsResource(RefSelector selector) {
        this.selector = selector;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listTags", summary = "List tags, by name or by date")
    public Uni<RestResponse<List<TagView>>> list(
            @BeanParam ReadRequest request,
            @Parameter(description = RefQuery.PREFIX) @RestQuery @Nullable String prefix,
            @Parameter(description = SORT) @RestQuery @Nullable String sort,
            @BeanParam Page page) {
        return selector.page(request, RefQuery.parse(request, RefKind.TAG, prefix, sort), page, List.of())
                .chain(selected ->
                        selected.unlessCached(() -> describe(selected).map(selected::page)));
    }

    @GET
    @Path("/{name:.+}")
    @Needs(Scope.READ)
    @Operation(operationId = "getTag", summary = "Read a tag")
    public Uni<RestResponse<TagView>> get(
            @BeanParam ReadRequest request,
            @Parameter(
                            description = RefQuery.NAME,
                            extensions = @Extension(name = "x-multi-segment", value = "true", parseValue = true))
                    @RestPath
                    String name) {
        return selector.one(request, RefKind.TAG, List.of())
                .chain(selected -> selected.unlessCached(() -> describe(selected)
                        .map(tags -> tags.get(0))
                        .invoke(tag -> selected.nameCommit(tag.commitSha()))
                        .map(RestResponse::ok)));
    }

    private static Uni<List<TagView>> describe(SelectedRefs selected) {
        ResolvedRead read = selected.read();
        return read.result(new TagHandler.ReadTags(read.target(), selected.refs()), TagHandler.FoundTags.class)
                .map(TagHandler.FoundTags::tags);
    }
}
