package dev.holdfast.write.prepare;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.LocalReplicas;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.UUID;

/** Keeps a write's hold against pruning from lapsing, for as long as the node that makes the write is at work on it. */
@Singleton
public class RenewHoldHandler implements Storage.CallHandler<RenewHoldHandler.RenewHold, Storage.Done> {
    private final LocalReplicas localReplicas;

    RenewHoldHandler(LocalReplicas localReplicas) {
        this.localReplicas = localReplicas;
    }

    @Storage.WireName("RenewHold")
    public record RenewHold(ReplicaTarget target, UUID write) implements Storage.Call<Storage.Done> {}

    @Override
    public Uni<Storage.Done> handle(RenewHold call) {
        return localReplicas.call(call.target(), replica -> {
            replica.writeHolds().renew(call.write());
            return new Storage.Done();
        });
    }
}
