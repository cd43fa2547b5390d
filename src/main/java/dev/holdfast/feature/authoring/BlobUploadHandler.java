package dev.holdfast.feature.authoring;

import dev.holdfast.disk.receive.BlobReceiver;
import dev.holdfast.disk.receive.Quota;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A replica's part in the upload of a file. It stores the stream as a blob, and holds the blob against pruning. */
@Singleton
class BlobUploadHandler implements Storage.TransferHandler<BlobUploadHandler.ReceiveBlob> {
    private final FreshReplicas freshReplicas;
    private final BlobReceiver receiver;
    private final PeerProtocol protocol;

    BlobUploadHandler(FreshReplicas freshReplicas, BlobReceiver receiver, PeerProtocol protocol) {
        this.freshReplicas = freshReplicas;
        this.receiver = receiver;
        this.protocol = protocol;
    }

    /**
     * The input is the file, and the output a {@link NewBlobResource.StoredBlob}.
     *
     * @param hold names the hold on the blob, which the caller must release
     */
    @Storage.WireName("ReceiveBlob")
    record ReceiveBlob(
            ReplicaTarget target, UUID hold, @Nullable Long quotaBytes) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(ReceiveBlob transfer, Multi<Buffer> input) {
        return freshReplicas.streamObjects(transfer.target(), input, (replica, content, out) -> {
            Sha blob = receiver.receive(replica, content, transfer.hold(), Quota.of(transfer.quotaBytes()));
            out.write(protocol.encode(new NewBlobResource.StoredBlob(blob)).getBytes());
        });
    }
}
