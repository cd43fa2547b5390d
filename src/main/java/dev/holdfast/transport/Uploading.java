package dev.holdfast.transport;

import dev.holdfast.replicas.Serving;
import dev.holdfast.storage.DurableFiles;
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
import java.util.Optional;

/** Serves one request of a fetch. Any object can be asked for by its SHA: the store is closed, so its history is there. */
@Singleton
public class Uploading implements Storage.TransferHandler<Uploading.Upload> {

    private final Serving serving;
    private final CloneCache clones;

    Uploading(Serving serving, CloneCache clones) {
        this.serving = serving;
        this.clones = clones;
    }

    /** Its input is the request's body. */
    @Storage.WireName("Upload")
    public record Upload(Target target, boolean version2, boolean gzip) implements Storage.Transfer {}

    @Override
    public Class<Upload> type() {
        return Upload.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Upload transfer, Multi<Buffer> input) {
        return serving.streamPromptly(transfer.target(), input, (replica, in, out) -> {
            try {
                FetchRequest request = FetchRequest.read(
                        in,
                        transfer.gzip(),
                        transfer.version2(),
                        replica.objects().memory());
                if (request.listsRefs()) {
                    Version2.listRefs(VisibleRefs.of(replica, transfer.target()), request.stream(), out);
                } else {
                    fetch(replica, transfer, request, out);
                }
            } catch (RefusedFetch refused) {
                out.write(Packets.line(Packets.toWire("ERR " + refused.getMessage()))
                        .getBytes());
            }
        });
    }

    private void fetch(LocalReplica replica, Upload transfer, FetchRequest request, OutputStream out)
            throws IOException {
        Optional<Sha> absent =
                replica.objects().absent(request.named()).stream().findFirst();
        if (absent.isPresent()) {
            throw new RefusedFetch("want " + absent.get() + " not valid: the repository has no such object");
        }
        DurableFiles.Content answer =
                to -> Fetch.answer(request, replica, VisibleRefs.of(replica, transfer.target()), to);
        if (request.isClone()) {
            CloneCache.Key key = new CloneCache.Key(
                    replica.refs().edition(), transfer.target().defaultBranch(), transfer.version2(), request.digest());
            clones.answer(key, out, answer);
        } else {
            answer.writeTo(out);
        }
    }
}
