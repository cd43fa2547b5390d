package dev.holdfast.replication;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.Storage;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/** Handles the call that asks this node's replica to converge on a version. The answer comes when the replica has reached it. */
@Singleton
public class ConvergeHandler implements Storage.CallHandler<ConvergeHandler.Ready, Storage.Done> {
    private final FreshReplicas freshReplicas;

    ConvergeHandler(FreshReplicas freshReplicas) {
        this.freshReplicas = freshReplicas;
    }

    @Storage.WireName("Ready")
    public record Ready(ReplicaTarget target) implements Storage.Call<Storage.Done> {}

    @Override
    public Uni<Storage.Done> handle(Ready call) {
        return freshReplicas.call(call.target(), replica -> new Storage.Done());
    }
}
