package dev.holdfast.feature.authoring;

import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.receive.BlobReceiver;
import dev.holdfast.feature.authoring.BlobUploadHandler.ReceiveBlob;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Streams;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.receipts.IdempotentRequest;
import dev.holdfast.store.refs.UploadsTable;
import dev.holdfast.write.prepare.ObjectHolder;
import dev.holdfast.write.prepare.ObjectSpreader;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.enums.SchemaType;
import org.eclipse.microprofile.openapi.annotations.media.Content;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.parameters.RequestBody;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;

/**
 * The route that stores a file for a later commit. The body streams to one replica, and is copied from there to a majority. No ref reaches
 * the blob, so housekeeping prunes it after the grace period unless a commit has named it by then.
 */
@Path("/repositories/{id}/blobs")
@Tag(name = "Writing")
public class NewBlobResource {
    private final Database database;
    private final Catalog catalog;
    private final UploadsTable uploads;
    private final ReadRouter reads;
    private final ObjectSpreader spreader;
    private final ObjectHolder holder;
    private final BlobReceiver receiver;
    private final PeerProtocol protocol;
    private final Idempotency idempotency;

    NewBlobResource(
            Database database,
            Catalog catalog,
            UploadsTable uploads,
            ReadRouter reads,
            ObjectSpreader spreader,
            ObjectHolder holder,
            BlobReceiver receiver,
            PeerProtocol protocol,
            Idempotency idempotency) {
        this.database = database;
        this.catalog = catalog;
        this.uploads = uploads;
        this.reads = reads;
        this.spreader = spreader;
        this.holder = holder;
        this.receiver = receiver;
        this.protocol = protocol;
        this.idempotency = idempotency;
    }

    public record StoredBlob(Sha sha) {}

    @POST
    @Needs(Scope.PUSH)
    @Operation(operationId = "createBlob", summary = "Store a file, for a commit to name by its SHA")
    @RequestBody(
            description = "The file's bytes, whatever the `Content-Type` says.",
            content =
                    @Content(
                            mediaType = MediaType.APPLICATION_OCTET_STREAM,
                            schema = @Schema(type = SchemaType.STRING, format = "binary")))
    public Uni<RestResponse<StoredBlob>> create(
            @Context RoutingContext http, @RestPath long id, @BeanParam IdempotentRequest retry) {
        RepositoryId repository = Repository.visibleTo(Caller.of(http), id);
        retry.checkedKey();
        requireStorable(http.request());
        Multi<Buffer> content = Streams.body(http.request());
        return catalog.placement(repository)
                .chain(placement -> upload(placement, content))
                .chain(blob -> useKey(retry, blob))
                .map(blob -> Created.at(repository, "/blobs/" + blob.sha(), blob));
    }

    private void requireStorable(HttpServerRequest request) {
        String length = request.getHeader("Content-Length");
        if (length != null) {
            receiver.requireFits(Input.number("Content-Length", length));
        }
        String encoding = request.getHeader("Content-Encoding");
        if (encoding != null && !encoding.equalsIgnoreCase("identity")) {
            throw Input.invalid("Content-Encoding", "is not supported here. Send the file as it is to be stored");
        }
    }

    private Uni<StoredBlob> upload(Placement placement, Multi<Buffer> content) {
        Long quota = placement.repository().quotaBytes();
        ReceiveBlob transfer = new ReceiveBlob(placement.target(), UUID.randomUUID(), quota);
        return reads.open(placement, transfer, content)
                .chain(opened -> holder.renewing(
                        opened.node(),
                        transfer.target(),
                        transfer.hold(),
                        protocol.result(opened.output(), StoredBlob.class)
                                // From here on, no replica prunes a copy that it has from earlier.
                                .call(blob -> uploads.record(database, placement.id(), blob.sha()))
                                .call(() -> holder.scheduleHousekeeping(placement.id()))
                                .call(blob -> copyToMajority(placement.id(), blob.sha(), opened.node()))));
    }

    /**
     * The placement is read anew, since the upload may have taken long. No replica catches up with a blob that no ref reaches. So under a
     * quota the answer waits for every healthy replica, which must count the blob when it receives the next write.
     */
    private Uni<Void> copyToMajority(RepositoryId id, Sha blob, String node) {
        return catalog.placement(id)
                .call(placement -> spreader.toMajority(placement, List.of(blob), placement.target(), node))
                .chain(placement -> when(
                        placement.repository().quotaBytes() != null, () -> spreader.awaitCopies(id, Set.of(blob))));
    }

    /** Storing a blob again changes nothing. So the key is only there to refuse other content, which it tells by the SHA. */
    private Uni<StoredBlob> useKey(IdempotentRequest retry, StoredBlob blob) {
        IdempotencyKey key = idempotency.key(retry, blob);
        return idempotency.once(
                key,
                StoredBlob.class,
                () -> idempotency.store(database, key, blob).replaceWith(blob));
    }
}
