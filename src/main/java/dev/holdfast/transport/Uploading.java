package dev.holdfast.transport;

import dev.holdfast.replicas.Serving;
import dev.holdfast.storage.JGitSetup;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.errors.PackProtocolException;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.transport.TransferConfig;
import org.eclipse.jgit.transport.UploadPack;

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
        return serving.stream(transfer.target(), input, (replica, in, out) -> {
            FetchRequest request = FetchRequest.read(
                    in, transfer.gzip(), transfer.version2(), replica.objects().memory());
            InputStream afterCommand = request.stream();
            if (transfer.version2()
                    && Packets.read(afterCommand)
                            .filter(Version2.LS_REFS::equals)
                            .isPresent()) {
                Version2.listRefs(VisibleRefs.of(replica, transfer.target()), afterCommand, out);
            } else {
                fetch(replica, transfer, request, out);
            }
        });
    }

    /** The refs are given, as JGit would otherwise read every keep-around ref only to hide it. */
    static UploadPack uploadPack(LocalReplica replica, Target target) throws IOException {
        Config options = new Config();
        options.setBoolean("uploadpack", null, "allowfilter", true);
        options.setBoolean("uploadpack", null, "allowanysha1inwant", true);
        UploadPack upload = new UploadPack(replica.git());
        upload.setBiDirectionalPipe(false);
        upload.setTransferConfig(new TransferConfig(options));
        upload.setRequestPolicy(UploadPack.RequestPolicy.ANY);
        upload.setPackConfig(JGitSetup.packing());
        upload.setAdvertisedRefs(VisibleRefs.of(replica, target).withHead());
        return upload;
    }

    private void fetch(LocalReplica replica, Upload transfer, FetchRequest request, OutputStream out)
            throws IOException {
        Optional<Sha> absent =
                replica.objects().absent(request.named()).stream().findFirst();
        if (absent.isPresent()) {
            refuse("want " + absent.get() + " not valid: the repository has no such object", out);
        } else if (request.isClone()) {
            CloneCache.Key key = new CloneCache.Key(
                    replica.refs().edition(), transfer.target().defaultBranch(), transfer.version2(), request.digest());
            clones.answer(key, out, fresh -> upload(replica, transfer, request, fresh));
        } else {
            upload(replica, transfer, request, out);
        }
    }

    private static void upload(LocalReplica replica, Upload transfer, FetchRequest request, OutputStream out)
            throws IOException {
        try (UploadPack upload = uploadPack(replica, transfer.target())) {
            upload.setExtraParameters(transfer.version2() ? List.of("version=2") : List.of());
            upload.uploadWithExceptionPropagation(request.withAbsoluteDepth(replica.objects()), out, null);
        } catch (PackProtocolException refused) {
            if (refused.getCause() instanceof MissingObjectException unreadable) {
                throw unreadable;
            }
            refuse(Objects.toString(refused.getMessage()), out);
        } catch (EOFException e) {
            // JGit has answered, but expects the request to end there only for a depth, and not for a date or a ref.
            if (transfer.version2() || !request.asksOnlyForBoundary()) {
                throw Packets.malformed();
            }
        } catch (IllegalArgumentException e) {
            throw Packets.malformed();
        }
    }

    private static void refuse(String why, OutputStream out) throws IOException {
        out.write(Packets.line(Packets.toWire("ERR " + why)).getBytes());
    }
}
