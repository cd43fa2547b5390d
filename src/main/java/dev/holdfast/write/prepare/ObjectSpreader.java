package dev.holdfast.write.prepare;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.inBackground;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.FanOut;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.replication.PullHandler;
import dev.holdfast.store.catalog.Placement;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Copies objects from one replica to the others, before a write that needs them is prepared. */
@Singleton
public class ObjectSpreader {
    private final ClusterStorage storages;
    private final Membership membership;
    private final ObjectSurveyor surveyor;
    private final Map<FanOut<Storage.Done>, PullHandler.Fetch> underWay = new ConcurrentHashMap<>();

    ObjectSpreader(ClusterStorage storages, Membership membership, ObjectSurveyor surveyor) {
        this.surveyor = surveyor;
        this.membership = membership;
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
        return deferred(() -> track(fetch, FanOut.ask(ObjectSurveyor.participants(placement), copyTo))
                        .until(tally -> tally.decided(placement)))
                .invoke(tally -> ObjectSurveyor.requireMajority(tally, placement))
                .replaceWithVoid();
    }

    /**
     * Waits until the copies of these objects that this node has begun have ended on every healthy node. It is for those who show the
     * objects before they are committed, because a read catches a replica up only with what has been committed.
     */
    public Uni<Void> awaitCopies(RepositoryId id, Set<Sha> objects) {
        List<FanOut<Storage.Done>> copies = underWay.entrySet().stream()
                .filter(copy -> copy.getValue().target().id().equals(id))
                .filter(copy -> copy.getValue().wants().stream().anyMatch(objects::contains))
                .map(Map.Entry::getKey)
                .toList();
        return Loops.each(
                copies,
                copy -> copy.until(tally -> tally.waiting().stream().noneMatch(membership::healthy))
                        .replaceWithVoid());
    }

    /** Copies objects to every healthy replica that lacks them, and tells which of them exist. Fails unless a majority has looked. */
    public Uni<List<Sha>> toHealthyReplicas(Placement placement, List<Sha> objects) {
        int replicas = ObjectSurveyor.participants(placement).size();
        return surveyor.look(placement, objects)
                .call(survey -> Loops.each(
                        survey.byHolder(objects.stream()
                                        .filter(sha -> survey.holders(sha).size() < replicas)
                                        .toList())
                                .entrySet(),
                        held -> toMajority(placement, held.getValue(), placement.target(), held.getKey())))
                .call(() -> awaitCopies(placement.id(), Set.copyOf(objects)))
                .map(survey -> survey.found(objects));
    }

    private FanOut<Storage.Done> track(PullHandler.Fetch fetch, FanOut<Storage.Done> copy) {
        underWay.put(copy, fetch);
        inBackground(copy.all().invoke(() -> underWay.remove(copy)));
        return copy;
    }
}
