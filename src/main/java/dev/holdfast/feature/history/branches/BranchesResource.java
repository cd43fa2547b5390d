package dev.holdfast.feature.history.branches;

import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.ResolvedRead;
import dev.holdfast.feature.history.Revision;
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
import org.eclipse.microprofile.openapi.annotations.extensions.Extension;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The routes that read branches, with their commits and their distance from another commit. */
@Path("/repositories/{id}/branches")
@Tag(name = "Reading")
public class BranchesResource {
    private static final String SORT = "`name`, the default, or `latest`: by the committer's date, newest first.";
    private static final String COMPARE_TO = "The revision that `ahead` and `behind` are counted against.";

    private final RefSelector selector;

    BranchesResource(RefSelector selector) {
        this.selector = selector;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "listBranches", summary = "List branches, by name or by latest commit")
    public Uni<RestResponse<List<BranchView>>> list(
            @BeanParam ReadRequest request,
            @Parameter(description = RefQuery.PREFIX) @RestQuery @Nullable String prefix,
            @Parameter(description = SORT) @RestQuery @Nullable String sort,
            @Parameter(description = COMPARE_TO) @RestQuery("compare_to") @Nullable String compareTo,
            @BeanParam Page page) {
        return selector.page(request, RefQuery.parse(request, RefKind.BRANCH, prefix, sort), page, base(compareTo))
                .chain(selected ->
                        selected.unlessCached(() -> describe(selected).map(selected::page)));
    }

    @GET
    @Path("/{name:.+}")
    @Needs(Scope.READ)
    @Operation(operationId = "getBranch", summary = "Read a branch")
    public Uni<RestResponse<BranchView>> get(
            @BeanParam ReadRequest request,
            @Parameter(
                            description = RefQuery.NAME,
                            extensions = @Extension(name = "x-multi-segment", value = "true", parseValue = true))
                    @RestPath
                    String name,
            @Parameter(description = COMPARE_TO) @RestQuery("compare_to") @Nullable String compareTo) {
        return selector.one(request, RefKind.BRANCH, base(compareTo))
                .invoke(selected -> selected.nameCommit(selected.refs().get(0).sha()))
                .chain(selected -> selected.unlessCached(
                        () -> describe(selected).map(branches -> RestResponse.ok(branches.get(0)))));
    }

    private static List<Revision> base(@Nullable String compareTo) {
        return compareTo == null ? List.of() : List.of(Revision.parse("compare_to", compareTo));
    }

    private static Uni<List<BranchView>> describe(SelectedRefs selected) {
        ResolvedRead read = selected.read();
        Sha base = read.commits().isEmpty() ? null : read.commit();
        return read.result(
                        new BranchHandler.ReadBranches(read.target(), selected.refs(), base),
                        BranchHandler.FoundBranches.class)
                .map(BranchHandler.FoundBranches::branches);
    }
}
