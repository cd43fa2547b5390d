package dev.holdfast.feature.history;

import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.eclipse.jgit.lib.ObjectReader;

/** Streams the bytes of a file, or of a commit, from a replica. */
@Singleton
public class BlobHandler implements Storage.TransferHandler<BlobHandler.ReadBlob> {
    private final FreshReplicas freshReplicas;

    BlobHandler(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    @Storage.WireName("ReadBlob")
    public record ReadBlob(ReplicaTarget target, Sha blob) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(ReadBlob transfer, Multi<Buffer> input) {
        return freshReplicas.stream(
                transfer.target(), input, (replica, in, out) -> copy(replica, transfer.blob(), out));
    }

    /** An earlier call found the blob, perhaps on another replica. It may have been pruned since, so its absence is not damage. */
    private static void copy(OpenReplica replica, Sha blob, OutputStream out) throws IOException {
        if (!replica.objects().absent(List.of(blob)).isEmpty()) {
            throw ErrorCode.NOT_FOUND.because("The commit has been pruned.");
        }
        try (ObjectReader reader = replica.objects().reader()) {
            reader.open(blob.objectId()).copyTo(out);
        }
    }
}
