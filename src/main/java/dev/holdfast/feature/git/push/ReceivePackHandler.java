package dev.holdfast.feature.git.push;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.pack.PackOrigin;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.disk.receive.Quota;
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
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** A replica's part in a push: it reads the request, and takes the pack through quarantine. It changes no ref, and holds no lock. */
@Singleton
public class ReceivePackHandler implements Storage.TransferHandler<ReceivePackHandler.Receive> {
    /** The first byte of the output if the client reads the side band. It is sent early, and the JSON that follows ignores it. */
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

    /** The input is what the client sends, and the output a {@link Received}. {@code push} names the hold on the new tips. */
    @Storage.WireName("ReceivePush")
    public record Receive(
            ReplicaTarget target,
            UUID push,
            boolean gzip,
            @Nullable Long quotaBytes) implements Storage.Transfer {}

    /** The parsed request, with its push options and the number of objects in its pack, or with the reason why it was refused. */
    public record Received(
            PushRequest request,
            List<String> options,
            int objects,
            @Nullable String refusal) {}

    @Override
    public Uni<Multi<Buffer>> open(Receive transfer, Multi<Buffer> input) {
        return freshReplicas.streamPromptly(transfer.target(), input, (replica, body, out) -> {
            try {
                InputStream in = transfer.gzip() ? new GZIPInputStream(body) : body;
                PushRequest request = PushRequest.read(metered(replica, in));
                if (request.hasSideBand()) {
                    out.write(SIDE_BAND);
                    out.flush();
                }
                Received received = receive(replica, transfer, request, in);
                drain(body, received);
                out.write(protocol.encode(received).getBytes());
            } catch (ZipException | EOFException e) {
                throw Packets.malformed();
            }
        });
    }

    private Received receive(OpenReplica replica, Receive transfer, PushRequest request, InputStream in)
            throws IOException {
        try {
            List<String> options = request.hasOptions() ? PushOptions.read(metered(replica, in)) : List.of();
            if (request.tips().isEmpty()) {
                return new Received(request, options, 0, null);
            }
            replica.writeHolds().hold(transfer.push(), request.tips());
            int objects = quarantine.admit(replica, in, PackOrigin.CLIENT, Quota.of(transfer.quotaBytes()));
            return new Received(request, options, objects, null);
        } catch (Damage ofReplica) {
            throw ofReplica;
        } catch (Problem problem) {
            return new Received(request, List.of(), 0, problem.detail());
        }
    }

    private static InputStream metered(OpenReplica replica, InputStream in) {
        return replica.objects().memory().metering(in, PushRequest.MEMORY_PER_BYTE);
    }

    /** Git reads no answer until it has sent everything. So the rest of a refused pack is read and dropped, up to a limit. */
    private void drain(InputStream body, Received received) throws IOException {
        long allowance = Math.max(maxPackBytes / 16, 64L << 20);
        if (body.skip(allowance) == allowance) {
            throw ErrorCode.TOO_LARGE.because("The pack is refused, and is too large to be read to its end. "
                    + Objects.toString(received.refusal(), "See HOLDFAST_MAX_PACK_SIZE."));
        }
    }
}
