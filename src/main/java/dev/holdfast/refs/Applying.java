package dev.holdfast.refs;

import dev.holdfast.catalog.Placement;
import dev.holdfast.replicas.Disks;
import dev.holdfast.replicas.Gathering;
import dev.holdfast.replicas.Serving;
import dev.holdfast.storage.RefChange;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Storages;
import dev.holdfast.storage.Target;
import dev.holdfast.storage.Version;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;

/** Apply: replicas write a committed batch's refs to disk. One that cannot do so directly converges instead. */
@Singleton
public class Applying implements Storage.CallHandler<Applying.Apply, Storage.Done> {
    private final Storages storages;
    private final Disks disks;
    private final Serving serving;

    Applying(Storages storages, Disks disks, Serving serving) {
        this.storages = storages;
        this.disks = disks;
        this.serving = serving;
    }

    /** The changes that lead from one version to the target's. */
    @Storage.WireName("Apply")
    public record Apply(Target target, Version from, List<RefChange> changes) implements Storage.Call<Storage.Done> {
        @Override
        public Class<Storage.Done> answerType() {
            return Storage.Done.class;
        }

        @Override
        public Duration deadline(Duration ordinary) {
            return ordinary.plusMillis(changes.size() / 5);
        }
    }

    @Override
    public Class<Apply> type() {
        return Apply.class;
    }

    @Override
    public Uni<Storage.Done> handle(Apply call) {
        Target target = call.target();
        return disks.call(target, replica -> {
                    boolean advanced = replica.advance(call.from(), target.version(), call.changes());
                    if (advanced) {
                        replica.refs().pointHeadAt(target.defaultBranch());
                    }
                    return advanced;
                })
                .chain(advanced -> advanced
                        ? Uni.createFrom().item(new Storage.Done())
                        : serving.call(target, replica -> new Storage.Done()));
    }

    /** Waits for a majority, and never fails: the write is durable already, and no replica serves a read before it has applied it. */
    Uni<Void> everywhere(Commit.Committed committed) {
        if (committed.changes().isEmpty()) {
            return Uni.createFrom().voidItem();
        }
        Placement placement = committed.prepared().placement();
        Apply apply = new Apply(committed.after(), placement.repository().version(), committed.changes());
        return Gathering.ask(
                        Surveys.participants(placement),
                        node -> storages.of(node).call(apply))
                .until(tally -> tally.decided(placement))
                .replaceWithVoid();
    }
}
