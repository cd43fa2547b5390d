package dev.holdfast.transport;

import dev.holdfast.problem.ErrorCode;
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
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.List;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.errors.PackProtocolException;
import org.eclipse.jgit.lib.Config;
import org.eclipse.jgit.transport.TransferConfig;
import org.eclipse.jgit.transport.UploadPack;

/** Serves one request of a fetch. Any object can be asked for by its SHA: the store is closed, so its history is there. */
@Singleton
public class Uploading implements Storage.TransferHandler<Uploading.Upload> {
    /** Room for over half a million wants. */
    private static final int MAX_REQUEST_BYTES = 32 << 20;

    private final Serving serving;

    Uploading(Serving serving) {
        this.serving = serving;
    }

    /** Its input is the request's body. */
    public record Upload(Target target, boolean version2, boolean gzip) implements Storage.Transfer {}

    @Override
    public Class<Upload> type() {
        return Upload.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Upload transfer, Multi<Buffer> input) {
        return serving.stream(transfer.target(), input, (replica, in, out) -> {
            byte[] request = request(in, transfer.gzip());
            InputStream afterCommand = new ByteArrayInputStream(request);
            if (transfer.version2()
                    && Packets.read(afterCommand)
                            .filter(Version2.LS_REFS::equals)
                            .isPresent()) {
                Version2.listRefs(VisibleRefs.of(replica, transfer.target()), afterCommand, out);
            } else {
                replica.objects().reading(() -> fetch(replica, transfer, request, out));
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
        upload.setPackConfig(JGitSetup.sending());
        upload.setAdvertisedRefs(VisibleRefs.of(replica, target).withHead());
        return upload;
    }

    private static byte[] request(InputStream body, boolean gzip) throws IOException {
        try {
            byte[] request = (gzip ? new GZIPInputStream(body) : body).readNBytes(MAX_REQUEST_BYTES + 1);
            if (request.length > MAX_REQUEST_BYTES) {
                throw ErrorCode.TOO_LARGE.because(
                        "A fetch may ask for at most 32 MiB of SHAs. Fetch fewer refs at a time.");
            }
            return request;
        } catch (ZipException | EOFException e) {
            throw Packets.malformed();
        }
    }

    private static void fetch(LocalReplica replica, Upload transfer, byte[] request, OutputStream out)
            throws IOException {
        try (UploadPack upload = uploadPack(replica, transfer.target())) {
            upload.setExtraParameters(transfer.version2() ? List.of("version=2") : List.of());
            upload.uploadWithExceptionPropagation(new ByteArrayInputStream(request), out, null);
        } catch (PackProtocolException refused) {
            if (refused.getCause() instanceof MissingObjectException missing) {
                // Fails if it is not absent but unreadable.
                replica.objects().find(List.of(Sha.of(missing.getObjectId())));
            }
            out.write(
                    Packets.line(Packets.toWire("ERR " + refused.getMessage())).getBytes());
        } catch (EOFException | IllegalArgumentException e) {
            throw Packets.malformed();
        }
    }
}
