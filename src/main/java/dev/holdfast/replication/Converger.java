package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.platform.async.SingleFlight;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.refs.GenerationsTable;
import dev.holdfast.store.refs.GenerationsTable.VersionStatus;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;

/**
 * Converges this node's replica: brings it to the state that PostgreSQL records. Catching up, copying and rebuilding are one operation:
 *
 * <ol>
 * <li>If the directory is missing, copy the objects of a current replica.
 * <li>If the replica has a version that the database never issued, stop. The replica is ahead, and is left as it is.
 * <li>If its refs can be trusted and the ref log reaches back to them, replay the log. Otherwise {@linkplain RefRebuild rebuild} them.
 * <li>Record the generation that the replica has reached.
 * </ol>
 *
 * <p>A repository has one run at a time. A run needs no lease, because it writes only what is committed, and only moves forward.
 */
@Singleton
public class Converger {
    private static final int TRIES = 3;

    private final SingleFlight<RepositoryId, Version> flights = new SingleFlight<>();
    private final Database database;
    private final Catalog catalog;
    private final GenerationsTable generations;
    private final Disk disk;
    private final LocalReplicas localReplicas;
    private final ReplicaSeeder seeder;
    private final RefLogReplay replay;
    private final RefRebuild rebuild;
    private final ConvergenceReports reports;

    Converger(
            Database database,
            Catalog catalog,
            GenerationsTable generations,
            Disk disk,
            LocalReplicas localReplicas,
            ReplicaSeeder seeder,
            RefLogReplay replay,
            RefRebuild rebuild,
            ConvergenceReports reports) {
        this.database = database;
        this.catalog = catalog;
        this.generations = generations;
        this.disk = disk;
        this.localReplicas = localReplicas;
        this.seeder = seeder;
        this.replay = replay;
        this.rebuild = rebuild;
        this.reports = reports;
    }

    /** The replica changed during a run, or objects could not be fetched, so the run must start over. Callers never see this failure. */
    static final class TryAgain extends Problem {
        TryAgain() {
            super(ErrorCode.UNAVAILABLE, "Converging must start again.");
        }
    }

    /** Converges on at least the target's version. That can take two runs, if the first was already under way for an older version. */
    public Uni<Void> reach(ReplicaTarget target) {
        long wanted = target.version().generation();
        return converge(target.id()).chain(reached -> when(reached.generation() < wanted, () -> converge(target.id())));
    }

    /** Converges, and compares every ref on disk with PostgreSQL's even if the stamp says that the refs can be trusted. */
    public Uni<Void> recheck(ReplicaTarget target) {
        return reach(target)
                .call(() -> rebuild.begin(target))
                // The first call may only join a run that began while the refs were still trusted.
                .call(() -> converge(target.id()))
                .call(() -> converge(target.id()));
    }

    private Uni<Version> converge(RepositoryId id) {
        return flights.join(id, () -> run(id, TRIES));
    }

    private Uni<Version> run(RepositoryId id, int tries) {
        return catalog.placement(id)
                .invoke(reports::own)
                .chain(placement -> seeder.ensure(placement)
                        .chain(() -> localReplicas.call(placement.target(), OpenReplica::stamp))
                        .chain(stamp -> catchUp(placement, stamp))
                        .call(reached -> reports.reached(placement, reached))
                        .onFailure(TryAgain.class)
                        .recoverWithUni(() -> tries > 1 ? run(id, tries - 1) : reports.stuck(placement)));
    }

    private Uni<Version> catchUp(Placement placement, Stamp stamp) {
        boolean trusted = stamp.refs() != Stamp.Refs.UNCHECKED;
        return generations.statusOf(database, placement.id(), stamp.version()).chain(status -> {
            if (status == VersionStatus.NEVER_ISSUED) {
                return reports.ahead(placement.id(), stamp.version());
            }
            if (stamp.version().generation() >= placement.repository().generation() && trusted) {
                return just(stamp.version());
            }
            return requireRoomUnlessCurrent(placement)
                    .chain(() -> trusted && status == VersionStatus.ISSUED
                            ? replay.run(placement, stamp.version(), () -> rebuild.run(placement))
                            : rebuild.run(placement));
        });
    }

    /**
     * Only a current replica may converge on a full disk: it had room when it prepared the last write, and may be the only replica that can
     * serve. A replica that is behind or damaged waits for room, or the writes that the others accept would fill its disk's reserve.
     */
    private Uni<?> requireRoomUnlessCurrent(Placement placement) {
        return placement.isCurrent(reports.own(placement))
                ? done()
                : localReplicas.call(placement.target(), replica -> {
                    disk.requireRoom();
                    return true;
                });
    }
}
