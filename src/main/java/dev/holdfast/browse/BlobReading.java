package dev.holdfast.browse;

import dev.holdfast.problem.ErrorCode;
import dev.holdfast.replicas.Serving;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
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
public class BlobReading implements Storage.TransferHandler<BlobReading.ReadBlob> {
    private final Serving serving;

    BlobReading(Serving serving) {
        this.serving = serving;
    }

    @Storage.WireName("ReadBlob")
    public record ReadBlob(Target target, Sha blob) implements Storage.Transfer {}

    @Override
    public Class<ReadBlob> type() {
        return ReadBlob.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(ReadBlob transfer, Multi<Buffer> input) {
        return serving.stream(transfer.target(), input, (replica, in, out) -> copy(replica, transfer.blob(), out));
    }

    /** The blob was found by an earlier call, perhaps on another replica. That it has been pruned since is no damage. */
    private static void copy(LocalReplica replica, Sha blob, OutputStream out) throws IOException {
        if (!replica.objects().absent(List.of(blob)).isEmpty()) {
            throw ErrorCode.NOT_FOUND.because("The commit has been pruned.");
        }
        try (ObjectReader reader = replica.objects().reader()) {
            reader.open(blob.objectId()).copyTo(out);
        }
    }
}
