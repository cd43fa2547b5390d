package dev.holdfast.feature.history;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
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
        return freshReplicas.stream(transfer.target(), input, (replica, in, out) -> {
            // An earlier call found the blob, perhaps on another replica.
            // It may have been pruned since, so its absence is not damage.
            if (!replica.objects().absent(List.of(transfer.blob())).isEmpty()) {
                throw ErrorCode.NOT_FOUND.because("The commit has been pruned.");
            }
            try (ObjectReader reader = replica.objects().reader()) {
                reader.open(transfer.blob().objectId()).copyTo(out);
            }
        });
    }
}
