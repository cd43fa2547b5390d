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
import java.util.function.Function;

/** Copies objects from one replica to the others, before a write that needs them is prepared. */
@Singleton
public class ObjectSpreader {
    private final ClusterStorage storages;

    ObjectSpreader(ClusterStorage storages) {
        this.storages = storages;
    }

    /**
     * Copies the wanted objects from the replica of {@code source} on {@code node}, as far as that replica has them. Succeeds as soon
     * as a majority holds them. The other replicas go on copying.
     */
    public Uni<Void> toMajority(Placement placement, List<Sha> wants, ReplicaTarget source, String node) {
        PullHandler.Fetch fetch = new PullHandler.Fetch(placement.target(), wants, source, node);
        Function<String, Uni<Storage.Done>> copyTo =
                other -> other.equals(node) && source.id().equals(placement.id())
                        ? just(new Storage.Done())
                        : storages.run(other, fetch, Storage.Done.class);
        return deferred(() -> FanOut.ask(ObjectSurveyor.participants(placement), copyTo)
                        .until(tally -> tally.decided(placement)))
                .invoke(tally -> ObjectSurveyor.requireMajority(tally, placement))
                .replaceWithVoid();
    }
}
