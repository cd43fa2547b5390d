package dev.holdfast.feature.history;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;

/** Streams the bytes of a file, or of a commit, from a replica. */
@Singleton
public class BlobHandler implements Storage.TransferHandler<BlobHandler.ReadBlob> {
    private final ReadRunner reads;

    BlobHandler(ReadRunner reads) {
        this.reads = reads;
    }

    @Storage.WireName("ReadBlob")
    public record ReadBlob(ReplicaTarget target, Sha blob) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(ReadBlob transfer, Multi<Buffer> input) {
        return reads.stream(
                transfer.target(),
                input,
                (read, out) -> read.reader().open(read.require(transfer.blob())).copyTo(out));
    }
}
