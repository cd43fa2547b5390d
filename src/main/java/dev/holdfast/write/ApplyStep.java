package dev.holdfast.write;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.write.prepare.ObjectSurveyor.participants;

import dev.holdfast.model.Advance;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Version;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.FanOut;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.DeferredRefs;
import dev.holdfast.replication.FreshReplicas;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.write.commit.CommitOutcome;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;

/**
 * The Apply step, in which replicas write the refs of a committed batch to disk. The primary calls {@link #run}, which has each replica
 * {@link #handle} the changes. A replica that is not at the version before the batch converges instead.
 */
@Singleton
public class ApplyStep implements Storage.CallHandler<ApplyStep.Apply, Storage.Done> {
    private final ClusterStorage storages;
    private final DeferredRefs deferredRefs;
    private final FreshReplicas freshReplicas;

    ApplyStep(ClusterStorage storages, DeferredRefs deferredRefs, FreshReplicas freshReplicas) {
        this.storages = storages;
        this.deferredRefs = deferredRefs;
        this.freshReplicas = freshReplicas;
    }

    /**
     * Asks a replica to make the changes that lead from the version {@code from} to the version of {@code target}.
     *
     * @param deferred whether the replica may answer first, and write the refs a moment later
     */
    @Storage.WireName("Apply")
    public record Apply(ReplicaTarget target, Version from, List<RefChange> changes, boolean deferred)
            implements Storage.Call<Storage.Done> {
        @Override
        public Duration deadline(Duration ordinary) {
            return ordinary.plusMillis(changes.size() / 5);
        }
    }

    @Override
    public Uni<Storage.Done> handle(Apply call) {
        Advance advance = new Advance(call.from(), call.changes());
        if (!call.deferred()) {
            return freshReplicas.apply(advance, call.target());
        }
        deferredRefs.add(advance, call.target());
        return just(new Storage.Done());
    }

    /**
     * Waits for a majority, and never fails. The write is already durable, and a replica that misses this step converges before it
     * serves a read.
     */
    Uni<Void> run(CommitOutcome.Committed committed) {
        if (committed.changes().isEmpty()) {
            return done();
        }
        Placement placement = committed.prepared().placement();
        Apply apply = new Apply(
                committed.after(), committed.before().version(), committed.changes(), committed.mayDeferRefs());
        return FanOut.ask(participants(placement), node -> storages.of(node).call(apply))
                .until(tally -> tally.decided(placement))
                .replaceWithVoid();
    }
}
