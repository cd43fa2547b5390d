package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.Version;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.refs.RefLog;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Catches this node's replica up by applying the changes in the ref log that it has missed. */
@Singleton
class RefLogReplay {
    static final int MAX_CHANGES = 200_000;

    private final Database database;
    private final RefLog log;
    private final ObjectPuller puller;
    private final LocalReplicas localReplicas;

    RefLogReplay(Database database, RefLog log, ObjectPuller puller, LocalReplicas localReplicas) {
        this.database = database;
        this.log = log;
        this.puller = puller;
        this.localReplicas = localReplicas;
    }

    /** Gives the version reached, or fails with {@link Converger.TryAgain}. */
    Uni<Version> run(Placement placement, Version from, Supplier<Uni<Version>> ifTooFarBehind) {
        return fetchChanges(placement, from)
                .chain(changes -> changes.isEmpty()
                        ? ifTooFarBehind.get()
                        : apply(placement, from, changes.get())
                                .chain(stamp -> resume(placement, from, stamp, ifTooFarBehind)));
    }

    private Uni<Stamp> apply(Placement placement, Version from, List<RefChange> changes) {
        ReplicaCache.Work<Stamp> advance = replica -> replica.lock().hold(() -> {
            replica.advance(from, placement.repository().version(), changes);
            return replica.stamp();
        });
        return localReplicas.call(placement.target(), advance);
    }

    /** A write's Apply step may have moved the replica meanwhile. That is progress, and must not be mistaken for a lack of objects. */
    private Uni<Version> resume(Placement placement, Version from, Stamp now, Supplier<Uni<Version>> ifTooFarBehind) {
        if (now.refs() == Stamp.Refs.UNCHECKED || now.version().equals(from)) {
            return new Converger.TryAgain().uni();
        }
        return now.version().generation() >= placement.repository().generation()
                ? just(now.version())
                : run(placement, now.version(), ifTooFarBehind);
    }

    /**
     * Reads the changes since a version, if the log has them all and they are not too many, and fetches their objects. That includes values
     * which a later change replaced, because they are in their grace period.
     */
    Uni<Optional<List<RefChange>>> fetchChanges(Placement placement, Version from) {
        long latest = placement.repository().generation();
        return log.between(database, placement.id(), from.generation(), latest, MAX_CHANGES)
                .call(changes -> puller.fromPeers(placement, RefChange.newValues(changes.orElse(List.of()))));
    }
}
