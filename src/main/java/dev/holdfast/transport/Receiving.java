package dev.holdfast.transport;

import dev.holdfast.config.Settings;
import dev.holdfast.problem.ErrorCode;
import dev.holdfast.problem.Problem;
import dev.holdfast.replicas.Serving;
import dev.holdfast.storage.Damage;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.PeerProtocol;
import dev.holdfast.storage.Quarantine;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.UUID;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** A replica's part in a push: it reads the request, and takes the pack through quarantine. No ref changes here, and nothing is locked meanwhile. */
@Singleton
public class Receiving implements Storage.TransferHandler<Receiving.Receive> {
    /** The output begins with this as soon as the client is known to read the side band. To JSON it is white space. */
    static final byte SIDE_BAND = ' ';

    private final Serving serving;
    private final Quarantine quarantine;
    private final PeerProtocol protocol;
    private final long maxPackBytes;

    Receiving(Serving serving, Quarantine quarantine, PeerProtocol protocol, Settings settings) {
        this.serving = serving;
        this.quarantine = quarantine;
        this.protocol = protocol;
        this.maxPackBytes = settings.storage().maxPackBytes();
    }

    /** Its input is the request's body, and its output a {@link Received}. The push's tips are held against pruning under its ID. */
    @Storage.WireName("Receive")
    public record Receive(Target target, UUID push, boolean gzip) implements Storage.Transfer {}

    /** The request, and how many objects its pack had or why that was refused. */
    public record Received(
            PushRequest request, int objects, @Nullable String refusal) {}

    @Override
    public Class<Receive> type() {
        return Receive.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Receive transfer, Multi<Buffer> input) {
        return serving.streamPromptly(transfer.target(), input, (replica, body, out) -> {
            try {
                InputStream in = transfer.gzip() ? new GZIPInputStream(body) : body;
                PushRequest request =
                        PushRequest.read(replica.objects().memory().metering(in, PushRequest.PARSED_COPIES));
                if (request.hasSideBand()) {
                    out.write(SIDE_BAND);
                    out.flush();
                }
                Received received = receive(replica, transfer.push(), request, in);
                drain(body);
                out.write(protocol.encode(received).getBytes());
            } catch (ZipException | EOFException e) {
                throw Packets.malformed();
            }
        });
    }

    private Received receive(LocalReplica replica, UUID push, PushRequest request, InputStream pack)
            throws IOException {
        if (request.tips().isEmpty()) {
            return new Received(request, 0, null);
        }
        replica.holds().hold(push, request.tips());
        try {
            return new Received(request, quarantine.admit(replica, pack, Quarantine.Origin.CLIENT), null);
        } catch (Problem problem) {
            if (problem instanceof Damage) {
                throw problem;
            }
            return new Received(request, 0, problem.detail());
        }
    }

    /** Git reads no answer before it has sent everything, so a refusal is heard only if the rest is taken, within reason. */
    private void drain(InputStream body) throws IOException {
        long allowance = Math.max(maxPackBytes / 16, 64L << 20);
        if (body.skip(allowance) == allowance) {
            throw ErrorCode.TOO_LARGE.because(
                    "The pack is refused, and is too large to be read to its end. See HOLDFAST_MAX_PACK_SIZE.");
        }
    }
}
