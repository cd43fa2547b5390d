package dev.holdfast.write.prepare;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.LocalReplicas;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.UUID;

/** A replica's last step in a write. Once the refs have changed or been refused, the write's objects need no hold against pruning. */
@Singleton
public class ReleaseHoldHandler implements Storage.CallHandler<ReleaseHoldHandler.ReleaseHold, Storage.Done> {
    private final LocalReplicas localReplicas;

    ReleaseHoldHandler(LocalReplicas localReplicas) {
        this.localReplicas = localReplicas;
    }

    @Storage.WireName("Unhold")
    public record ReleaseHold(ReplicaTarget target, UUID push) implements Storage.Call<Storage.Done> {}

    @Override
    public Uni<Storage.Done> handle(ReleaseHold call) {
        return localReplicas.call(call.target(), replica -> {
            replica.writeHolds().release(call.push());
            return new Storage.Done();
        });
    }
}
