package dev.holdfast.feature.history.files;

import dev.holdfast.feature.history.CommitFinder;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;

/** Finds a blob's size on a replica. Fails with {@code not_found} if the object is absent, or is no blob. */
@Singleton
public class BlobSizeHandler implements Storage.CallHandler<BlobSizeHandler.FindBlob, BlobSizeHandler.BlobSize> {
    private final FreshReplicas freshReplicas;

    BlobSizeHandler(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    @Storage.WireName("FindBlob")
    public record FindBlob(ReplicaTarget target, Sha blob) implements Storage.Call<BlobSize> {}

    public record BlobSize(long bytes) {}

    @Override
    public Uni<BlobSize> handle(FindBlob call) {
        return freshReplicas.call(call.target(), replica -> {
            try (ObjectReader reader = replica.objects().reader()) {
                ObjectLoader object = reader.open(CommitFinder.require(replica.objects(), call.blob()));
                if (object.getType() != Constants.OBJ_BLOB) {
                    throw ErrorCode.NOT_FOUND.because("Object " + call.blob() + " is a "
                            + Constants.typeString(object.getType()) + ", not a blob.");
                }
                return new BlobSize(object.getSize());
            }
        });
    }
}
