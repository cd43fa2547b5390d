package dev.holdfast.feature.history.files;

import static dev.holdfast.feature.history.ContentResponses.etag;
import static dev.holdfast.feature.history.ContentResponses.unlessCached;
import static jakarta.ws.rs.core.MediaType.APPLICATION_OCTET_STREAM;

import dev.holdfast.feature.history.BlobHandler;
import dev.holdfast.feature.history.ContentResponses;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.Optional;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;

/** The route that reads a blob by its SHA, whole or in part. */
@Path("/repositories/{id}/blobs/{sha}")
@Tag(name = "Reading")
public class BlobsResource {
    private final Catalog catalog;
    private final ReadRouter router;

    BlobsResource(Catalog catalog, ReadRouter router) {
        this.catalog = catalog;
        this.router = router;
    }

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getBlob", summary = "Read a blob's bytes, or a range of them")
    public Uni<RestResponse<byte[]>> blob(
            @Context RoutingContext http,
            @RestPath long id,
            @Parameter(description = "The blob's full SHA.") @RestPath String sha) {
        RepositoryId repository = Repository.visibleTo(Caller.of(http), id);
        Sha blob = Input.sha("sha", sha);
        return catalog.placement(repository)
                .chain(placement -> router.call(placement, new BlobSizeHandler.FindBlob(placement.target(), blob))
                        .chain(size ->
                                unlessCached(http, etag(blob), () -> send(http, placement, blob, size.bytes()))));
    }

    private Uni<RestResponse<byte[]>> send(RoutingContext http, Placement placement, Sha blob, long size) {
        http.response().putHeader("Accept-Ranges", "bytes").putHeader("Content-Disposition", "attachment");
        ByteRange range = requestedRange(http.request(), blob, size).orElse(null);
        if (range == null) {
            return stream(http, placement, new BlobHandler.ReadBlob(placement.target(), blob), size);
        }
        if (range.length() == 0) {
            http.response().putHeader("Content-Range", "bytes */" + size);
            throw ErrorCode.RANGE_NOT_SATISFIABLE.because("The range has none of the blob's " + size + " bytes.");
        }
        markPartial(http, range, size);
        return stream(
                http, placement, new BlobRangeHandler.ReadBlobRange(placement.target(), blob, range), range.length());
    }

    private Uni<RestResponse<byte[]>> stream(
            RoutingContext http, Placement placement, Storage.Transfer transfer, long length) {
        return ContentResponses.stream(http, APPLICATION_OCTET_STREAM, length, router.output(placement, transfer));
    }

    /** Only a GET has a range. A blob has no date, so {@code If-Range} can match only its ETag. */
    private static Optional<ByteRange> requestedRange(HttpServerRequest request, Sha blob, long size) {
        String condition = request.getHeader("If-Range");
        boolean applies =
                request.method().equals(HttpMethod.GET) && (condition == null || condition.equals(etag(blob)));
        return applies ? ByteRange.parse(String.join(",", request.headers().getAll("Range")), size) : Optional.empty();
    }

    /** The header is added at the last moment, because a failure before the first byte replaces this answer. */
    private static void markPartial(RoutingContext http, ByteRange range, long size) {
        HttpServerResponse response = http.response().setStatusCode(RestResponse.StatusCode.PARTIAL_CONTENT);
        http.addHeadersEndHandler(ending -> {
            if (response.getStatusCode() == RestResponse.StatusCode.PARTIAL_CONTENT) {
                response.putHeader("Content-Range", "bytes " + range.start() + "-" + (range.end() - 1) + "/" + size);
            }
        });
    }
}
