package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.just;
import dev.holdfast.disk.Stamp;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.Version;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.refs.RefLog;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;

/** Catches a replica up from the ref log. */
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

    /** Gives the version reached, or empty if it must be tried again. */
    Uni<Optional<Version>> run(Placement placement, Version from, Supplier<Uni<Optional<Version>>> ifTooFarBehind) {
        Version to = placement.repository().version();
        return changes(placement, from)
                .chain(changes -> changes.isEmpty()
                        ? ifTooFarBehind.get()
                        : localReplicas
                                .call(
                                        placement.target(),
                                        replica -> replica.lock().hold(() -> {
                                            replica.advance(from, to, changes.get());
                                            return replica.stamp();
                                        }))
                                .chain(now -> goOn(placement, from, now, ifTooFarBehind)));
    }

    /** Apply may have moved the replica meanwhile, which is progress and must not pass for a lack of objects. */
    private Uni<Optional<Version>> goOn(
            Placement placement, Version from, Stamp now, Supplier<Uni<Optional<Version>>> ifTooFarBehind) {
        if (now.refs() == Stamp.Refs.UNCHECKED || now.version().equals(from)) {
            return just(Optional.empty());
        }
        return now.version().generation() >= placement.repository().generation()
                ? just(Optional.of(now.version()))
                : run(placement, now.version(), ifTooFarBehind);
    }

    /** The changes since a version, with their objects fetched: also those that a later change let go of, which have their grace. */
    Uni<Optional<List<RefChange>>> changes(Placement placement, Version from) {
        return log.between(
                        database,
                        placement.id(),
                        from.generation(),
                        placement.repository().generation(),
                        MAX_CHANGES)
                .call(changes -> puller.fromPeers(
                        placement,
                        changes.orElse(List.of()).stream()
                                .map(RefChange::newSha)
                                .filter(Objects::nonNull)
                                .toList()));
    }
}
