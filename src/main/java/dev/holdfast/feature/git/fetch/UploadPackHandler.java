package dev.holdfast.feature.git.fetch;

import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.feature.git.protocol.HiddenRefs;
import dev.holdfast.feature.git.protocol.Packets;
import dev.holdfast.feature.git.protocol.RefusedFetch;
import dev.holdfast.feature.git.protocol.VisibleRefs;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A replica's part in a fetch. A client may ask for any object by SHA, because a replica that has an object also has its history. */
@Singleton
public class UploadPackHandler implements Storage.TransferHandler<UploadPackHandler.Upload> {
    private final FreshReplicas freshReplicas;

    UploadPackHandler(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    /**
     * The input is what the client sends, and the output is the answer for the client. An older node neither sends nor reads {@code hidden}.
     * No rule can be stored while such a node runs.
     */
    @Storage.WireName("Upload")
    public record Upload(
            ReplicaTarget target,
            boolean version2,
            boolean gzip,
            @Nullable HiddenRefs hidden) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(Upload transfer, Multi<Buffer> input) {
        return freshReplicas.streamPromptly(transfer.target(), input, (replica, in, out) -> {
            try {
                MemoryClaim memory = replica.objects().memory();
                FetchRequest request = new FetchRequest(in, transfer.gzip(), transfer.version2(), memory);
                if (request.listsRefs()) {
                    ProtocolV2.listRefs(visibleRefs(replica, transfer), request.stream(), out);
                } else {
                    fetch(replica, transfer, request, out);
                }
            } catch (RefusedFetch refused) {
                Packets.writeLine(out, "ERR " + refused.getMessage());
            }
        });
    }

    private static VisibleRefs visibleRefs(OpenReplica replica, Upload transfer) throws IOException {
        return VisibleRefs.of(replica, transfer.target(), transfer.hidden());
    }

    private static void fetch(OpenReplica replica, Upload transfer, FetchRequest request, OutputStream out)
            throws IOException {
        Optional<Sha> absent =
                replica.objects().absent(request.requiredObjects()).stream().findFirst();
        if (absent.isPresent()) {
            throw new RefusedFetch("want " + absent.get() + " not valid: the repository has no such object");
        }
        Fetch.answer(request, replica, visibleRefs(replica, transfer), out);
    }
}
