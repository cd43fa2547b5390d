package dev.holdfast.refs;

import dev.holdfast.catalog.Placement;
import dev.holdfast.replicas.Fetching;
import dev.holdfast.replicas.Gathering;
import dev.holdfast.storage.Sha;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Storages;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;

/** Copies objects from one replica to the others, before a write that needs them is prepared. */
@Singleton
public class Spreading {
    private final Storages storages;

    Spreading(Storages storages) {
        this.storages = storages;
    }

    /** Succeeds when a majority holds what the node's replica of {@code source} has of {@code wants}. The rest go on copying. */
    public Uni<Void> toMajority(Placement placement, List<Sha> wants, Target source, String node) {
        Fetching.Fetch fetch = new Fetching.Fetch(placement.target(), wants, source, node);
        return Uni.createFrom()
                .deferred(() -> Gathering.ask(
                                Surveys.participants(placement),
                                other -> other.equals(node) && source.id().equals(placement.id())
                                        ? Uni.createFrom().item(new Storage.Done())
                                        : storages.run(other, fetch, Storage.Done.class))
                        .until(tally -> tally.decided(placement)))
                .invoke(tally -> Surveys.requireMajority(tally, placement))
                .replaceWithVoid();
    }
}
