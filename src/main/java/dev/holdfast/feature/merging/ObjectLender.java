package dev.holdfast.feature.merging;

import dev.holdfast.disk.replica.OutgoingPack;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.FreshReplicas;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.util.List;

/**
 * Sends a pack to an {@link ObjectBorrower}. It is a client's read: the replica converges first, and the thread counts against the
 * repository's share. A borrower holds a thread meanwhile, but cannot wait for ever, since a transfer that finds none free is refused.
 */
@Singleton
class ObjectLender implements Storage.TransferHandler<ObjectLender.LendObjects> {
    private final FreshReplicas freshReplicas;

    ObjectLender(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    /** The output is a pack of those {@code wants} that the replica has, down to the {@code haves}. */
    @Storage.WireName("LendObjects")
    record LendObjects(ReplicaTarget target, List<Sha> wants, List<Sha> haves) implements Storage.Transfer {}

    @Override
    public Uni<Multi<Buffer>> open(LendObjects transfer, Multi<Buffer> input) {
        return freshReplicas.streamObjects(
                transfer.target(),
                input,
                (replica, in, out) -> new OutgoingPack(
                                replica.objects(),
                                transfer.wants().stream().map(Sha::objectId).toList(),
                                transfer.haves(),
                                Integer.MAX_VALUE)
                        .write(out));
    }
}
