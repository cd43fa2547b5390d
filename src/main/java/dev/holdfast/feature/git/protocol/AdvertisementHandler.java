package dev.holdfast.feature.git.protocol;

import org.jspecify.annotations.Nullable;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.transport.PacketLineOut;
import org.eclipse.jgit.transport.RefAdvertiser;

/** A replica's part in an advertisement, which is the list of refs that begins a push, or a fetch in protocol 0. */
@Singleton
public class AdvertisementHandler implements Storage.TransferHandler<AdvertisementHandler.Advertise> {
    private static final String PUSH_CAPABILITIES =
            "report-status delete-refs side-band-64k quiet atomic ofs-delta push-options";
    private static final String FETCH_CAPABILITIES = "multi_ack multi_ack_detailed no-done thin-pack side-band"
            + " side-band-64k ofs-delta shallow deepen-since deepen-not deepen-relative no-progress include-tag"
            + " allow-tip-sha1-in-want allow-reachable-sha1-in-want filter";

    private final FreshReplicas freshReplicas;

    AdvertisementHandler(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    /** An older node neither sends nor reads {@code hidden}. No rule can be stored while such a node runs. */
    @Storage.WireName("AdvertiseRefs")
    public record Advertise(ReplicaTarget target, boolean push, @Nullable HiddenRefs hidden) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(Advertise transfer, Multi<Buffer> input) {
        return freshReplicas.streamPromptly(transfer.target(), input, (replica, in, out) -> {
            PacketLineOut packets = new PacketLineOut(out);
            packets.setFlushOnEnd(false);
            RefAdvertiser advertiser = new RefAdvertiser.PacketLineOutRefAdvertiser(packets);
            advertiser.init(replica.git());
            VisibleRefs visible = VisibleRefs.of(replica, transfer.target(), transfer.hidden());
            String capabilities = transfer.push() ? PUSH_CAPABILITIES : FETCH_CAPABILITIES;
            advertiser.advertiseCapability(capabilities + " object-format=sha1 " + Packets.AGENT);
            if (!transfer.push()) {
                visible.head().ifPresent(head -> advertiser.addSymref(head.getName(), visible.defaultBranch()));
                advertiser.setDerefTags(true);
            }
            advertiser.send(transfer.push() ? visible.all().toList() : visible.withHead());
            if (advertiser.isEmpty()) {
                advertiser.advertiseId(ObjectId.zeroId(), "capabilities^{}");
            }
            packets.end();
        });
    }
}
