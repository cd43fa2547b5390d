package dev.holdfast.feature.git.push;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.LocalReplicas;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.UUID;

/** Ends a push's hold on its objects, once its refs have changed or have been refused. */
@Singleton
public class ReleaseHoldHandler implements Storage.CallHandler<ReleaseHoldHandler.Unhold, Storage.Done> {
    private final LocalReplicas localReplicas;

    ReleaseHoldHandler(LocalReplicas localReplicas) {
        this.localReplicas = localReplicas;
    }

    @Storage.WireName("Unhold")
    public record Unhold(ReplicaTarget target, UUID push) implements Storage.Call<Storage.Done> {
        @Override
        public Class<Storage.Done> answerType() {
            return Storage.Done.class;
        }
    }

    @Override
    public Class<Unhold> type() {
        return Unhold.class;
    }

    @Override
    public Uni<Storage.Done> handle(Unhold call) {
        return localReplicas.call(call.target(), replica -> {
            replica.holds().release(call.push());
            return new Storage.Done();
        });
    }
}
