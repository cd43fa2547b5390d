package dev.holdfast.transport;

import dev.holdfast.replicas.Serving;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.transport.PacketLineOut;
import org.eclipse.jgit.transport.RefAdvertiser;
import org.eclipse.jgit.transport.UploadPack;

/** The list of refs that begins a push, and a fetch in protocol 0. */
@Singleton
public class Advertising implements Storage.TransferHandler<Advertising.Advertise> {
    private static final List<String> PUSH_CAPABILITIES = List.of(
            "report-status",
            "delete-refs",
            "side-band-64k",
            "quiet",
            "atomic",
            "ofs-delta",
            "object-format=sha1",
            Packets.AGENT);

    /** JGit offers these only in protocol 2. */
    private static final List<String> DEEPENING = List.of("deepen-since", "deepen-not", "deepen-relative");

    private final Serving serving;

    Advertising(Serving serving) {
        this.serving = serving;
    }

    @Storage.WireName("Advertise")
    public record Advertise(Target target, boolean push) implements Storage.Transfer {}

    @Override
    public Class<Advertise> type() {
        return Advertise.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Advertise transfer, Multi<Buffer> input) {
        return serving.stream(transfer.target(), input, (replica, in, out) -> {
            PacketLineOut packets = new PacketLineOut(out);
            packets.setFlushOnEnd(false);
            packets.writeString("# service=git-" + (transfer.push() ? "receive" : "upload") + "-pack\n");
            packets.end();
            RefAdvertiser advertiser = new RefAdvertiser.PacketLineOutRefAdvertiser(packets);
            if (transfer.push()) {
                advertiseForPush(replica, advertiser);
                packets.end();
            } else {
                try (UploadPack upload = Uploading.uploadPack(replica, transfer.target())) {
                    DEEPENING.forEach(advertiser::advertiseCapability);
                    upload.sendAdvertisedRefs(advertiser);
                }
            }
        });
    }

    private static void advertiseForPush(LocalReplica replica, RefAdvertiser advertiser) throws IOException {
        advertiser.init(replica.git());
        PUSH_CAPABILITIES.forEach(advertiser::advertiseCapability);
        advertiser.send(replica.refs().visible().values());
        if (advertiser.isEmpty()) {
            advertiser.advertiseId(ObjectId.zeroId(), "capabilities^{}");
        }
    }
}
