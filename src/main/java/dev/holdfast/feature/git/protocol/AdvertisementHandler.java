package dev.holdfast.feature.git.protocol;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.transport.PacketLineOut;
import org.eclipse.jgit.transport.RefAdvertiser;

/** The list of refs that begins a push, and a fetch in protocol 0. */
@Singleton
public class AdvertisementHandler implements Storage.TransferHandler<AdvertisementHandler.Advertise> {
    private static final List<String> PUSH_CAPABILITIES = List.of(
            "report-status",
            "delete-refs",
            "side-band-64k",
            "quiet",
            "atomic",
            "ofs-delta",
            "object-format=sha1",
            Packets.AGENT);

    private static final List<String> FETCH_CAPABILITIES = List.of(
            "multi_ack",
            "multi_ack_detailed",
            "no-done",
            "thin-pack",
            "side-band",
            "side-band-64k",
            "ofs-delta",
            "shallow",
            "deepen-since",
            "deepen-not",
            "deepen-relative",
            "no-progress",
            "include-tag",
            "allow-tip-sha1-in-want",
            "allow-reachable-sha1-in-want",
            "filter",
            "object-format=sha1",
            Packets.AGENT);

    private final FreshReplicas freshReplicas;

    AdvertisementHandler(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    @Storage.WireName("Advertise")
    public record Advertise(ReplicaTarget target, boolean push) implements Storage.Transfer {}

    @Override
    public Class<Advertise> type() {
        return Advertise.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Advertise transfer, Multi<Buffer> input) {
        return freshReplicas.streamPromptly(transfer.target(), input, (replica, in, out) -> {
            PacketLineOut packets = new PacketLineOut(out);
            packets.setFlushOnEnd(false);
            packets.writeString("# service=git-" + (transfer.push() ? "receive" : "upload") + "-pack\n");
            packets.end();
            RefAdvertiser advertiser = new RefAdvertiser.PacketLineOutRefAdvertiser(packets);
            advertiser.init(replica.git());
            VisibleRefs visible = VisibleRefs.of(replica, transfer.target());
            if (transfer.push()) {
                PUSH_CAPABILITIES.forEach(advertiser::advertiseCapability);
                advertiser.send(visible.refs().values());
            } else {
                FETCH_CAPABILITIES.forEach(advertiser::advertiseCapability);
                visible.head().ifPresent(head -> advertiser.addSymref(head.getName(), visible.defaultBranch()));
                advertiser.setDerefTags(true);
                advertiser.send(visible.withHead().values());
            }
            if (advertiser.isEmpty()) {
                advertiser.advertiseId(ObjectId.zeroId(), "capabilities^{}");
            }
            packets.end();
        });
    }
}
