package dev.holdfast.replicas;

import dev.holdfast.catalog.Placement;
import dev.holdfast.db.Database;
import dev.holdfast.reflog.RefLog;
import dev.holdfast.storage.RefChange;
import dev.holdfast.storage.Stamp;
import dev.holdfast.storage.Version;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;

/** Catches a replica up from the ref log. */
@Singleton
class Replay {
    static final int MAX_CHANGES = 200_000;

    private final Database database;
    private final RefLog log;
    private final Pulls pulls;
    private final Disks disks;

    Replay(Database database, RefLog log, Pulls pulls, Disks disks) {
        this.database = database;
        this.log = log;
        this.pulls = pulls;
        this.disks = disks;
    }

    /** Gives the version reached, or empty if it must be tried again. */
    Uni<Optional<Version>> run(Placement placement, Version from, Supplier<Uni<Optional<Version>>> ifTooFarBehind) {
        Version to = placement.repository().version();
        return changes(placement, from)
                .chain(changes -> changes.isEmpty()
                        ? ifTooFarBehind.get()
                        : disks.call(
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
            return Uni.createFrom().item(Optional.empty());
        }
        return now.version().generation() >= placement.repository().generation()
                ? Uni.createFrom().item(Optional.of(now.version()))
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
                .call(changes -> pulls.fromPeers(
                        placement,
                        changes.orElse(List.of()).stream()
                                .map(RefChange::newSha)
                                .filter(Objects::nonNull)
                                .toList()));
    }
}
