package dev.holdfast.feature.history.commits;

import static dev.holdfast.feature.history.ContentResponses.etag;
import static dev.holdfast.feature.history.ContentResponses.unlessCached;

import dev.holdfast.feature.history.BlobHandler;
import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.ReadRequest;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.MediaType;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;

/** The routes that read one commit: its fields, or its bytes. */
@Path("/repositories/{id}/commits/{rev}")
@Tag(name = "Reading")
public class CommitsResource {
    private final RevisionResolver revisions;

    CommitsResource(RevisionResolver revisions) {
        this.revisions = revisions;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getCommit", summary = "Read a commit")
    public Uni<RestResponse<CommitView>> get(
            @BeanParam ReadRequest request, @Parameter(description = Revision.DESCRIPTION) @RestPath String rev) {
        return revisions
                .resolve(request, Revision.parse("rev", rev))
                .chain(read ->
                        read.unlessCached(() -> read.call(new CommitHandler.ReadCommit(read.target(), read.commit()))
                                .map(RestResponse::ok)));
    }

    @GET
    @Path("/raw")
    @Needs(Scope.READ)
    @Operation(operationId = "getRawCommit", summary = "Read a commit's bytes, as `git cat-file commit` prints them")
    public Uni<RestResponse<byte[]>> raw(
            @BeanParam ReadRequest request, @Parameter(description = Revision.DESCRIPTION) @RestPath String rev) {
        return revisions
                .resolve(request, Revision.parse("rev", rev))
                .chain(read -> unlessCached(
                        read.http(),
                        etag(read.commit()),
                        () -> read.stream(
                                new BlobHandler.ReadBlob(read.target(), read.commit()),
                                MediaType.APPLICATION_OCTET_STREAM,
                                null)));
    }
}
