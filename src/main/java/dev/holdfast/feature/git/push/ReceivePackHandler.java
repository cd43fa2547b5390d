package dev.holdfast.feature.git.push;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.feature.git.protocol.Packets;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.FreshReplicas;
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
public class ReceivePackHandler implements Storage.TransferHandler<ReceivePackHandler.Receive> {
    /** The output begins with this as soon as the client is known to read the side band. To JSON it is white space. */
    static final byte SIDE_BAND = ' ';

    private final FreshReplicas freshReplicas;
    private final Quarantine quarantine;
    private final PeerProtocol protocol;
    private final long maxPackBytes;

    ReceivePackHandler(FreshReplicas freshReplicas, Quarantine quarantine, PeerProtocol protocol, Settings settings) {
        this.freshReplicas = freshReplicas;
        this.quarantine = quarantine;
        this.protocol = protocol;
        this.maxPackBytes = settings.storage().maxPackBytes();
    }

    /** Its input is the request's body, and its output a {@link Received}. The push's tips are held against pruning under its ID. */
    @Storage.WireName("Receive")
    public record Receive(ReplicaTarget target, UUID push, boolean gzip) implements Storage.Transfer {}

    /** The request, and how many objects its pack had or why that was refused. */
    public record Received(
            PushRequest request, int objects, @Nullable String refusal) {}

    @Override
    public Class<Receive> type() {
        return Receive.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Receive transfer, Multi<Buffer> input) {
        return freshReplicas.streamPromptly(transfer.target(), input, (replica, body, out) -> {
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

    private Received receive(OpenReplica replica, UUID push, PushRequest request, InputStream pack) throws IOException {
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
