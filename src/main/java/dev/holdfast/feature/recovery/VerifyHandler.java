package dev.holdfast.feature.recovery;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.repair.ReplicaRepair;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;

/** One replica's part in a {@link VerificationJob}: the handler of the transfer that verifies and repairs it. */
@Singleton
class VerifyHandler implements Storage.TransferHandler<VerifyHandler.Verify> {
    private final ReplicaRepair repair;
    private final PeerProtocol protocol;

    VerifyHandler(ReplicaRepair repair, PeerProtocol protocol) {
        this.repair = repair;
        this.protocol = protocol;
    }

    /** The transfer's output is a {@link Storage.Done}. */
    @Storage.WireName("Verify")
    record Verify(RepositoryId id) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(Verify verify, Multi<Buffer> input) {
        return just(repair.verify(verify.id())
                .map(sound -> protocol.encode(new Storage.Done()))
                .toMulti());
    }
}
