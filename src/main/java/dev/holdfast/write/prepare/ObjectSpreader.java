package dev.holdfast.write.prepare;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.FanOut;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.PullHandler;
import dev.holdfast.store.catalog.Placement;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;

/** Copies objects from one replica to the others, before a write that needs them is prepared. */
@Singleton
public class ObjectSpreader {
    private final ClusterStorage storages;

    ObjectSpreader(ClusterStorage storages) {
        this.storages = storages;
    }

    /** Succeeds when a majority holds what the node's replica of {@code source} has of {@code wants}. The rest go on copying. */
    public Uni<Void> toMajority(Placement placement, List<Sha> wants, ReplicaTarget source, String node) {
        PullHandler.Fetch fetch = new PullHandler.Fetch(placement.target(), wants, source, node);
        return deferred(() -> FanOut.ask(
                                ObjectSurveyor.participants(placement),
                                other -> other.equals(node) && source.id().equals(placement.id())
                                        ? just(new Storage.Done())
                                        : storages.run(other, fetch, Storage.Done.class))
                        .until(tally -> tally.decided(placement)))
                .invoke(tally -> ObjectSurveyor.requireMajority(tally, placement))
                .replaceWithVoid();
    }
}
