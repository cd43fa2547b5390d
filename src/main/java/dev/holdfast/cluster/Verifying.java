package dev.holdfast.cluster;

import dev.holdfast.replicas.Repair;
import dev.holdfast.storage.PeerProtocol;
import dev.holdfast.storage.RepositoryId;
import dev.holdfast.storage.Storage;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;

/** A replica's part in a {@link Verification}. */
@Singleton
public class Verifying implements Storage.TransferHandler<Verifying.Verify> {
    private final Repair repair;
    private final PeerProtocol protocol;

    Verifying(Repair repair, PeerProtocol protocol) {
        this.repair = repair;
        this.protocol = protocol;
    }

    /** Its output is a {@link Storage.Done}. */
    @Storage.WireName("Verify")
    public record Verify(RepositoryId id) implements Storage.Transfer {}

    @Override
    public Class<Verify> type() {
        return Verify.class;
    }

    @Override
    public Uni<Multi<Buffer>> open(Verify verify, Multi<Buffer> input) {
        return Uni.createFrom()
                .item(repair.verify(verify.id())
                        .map(sound -> protocol.encode(new Storage.Done()))
                        .toMulti());
    }
}
