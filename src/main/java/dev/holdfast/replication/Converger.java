package dev.holdfast.replication;

import static dev.holdfast.platform.async.Unis.just;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import dev.holdfast.platform.async.SingleFlight;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.refs.GenerationsTable;
import dev.holdfast.store.refs.GenerationsTable.Standing;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Optional;

/**
 * Brings this node's replica to what PostgreSQL says. Catching up, copying and rebuilding are this one operation:
 *
 * <ol>
 *   <li>If there is no directory, copy the objects of a current replica.
 *   <li>If it has a version that the database never issued, stop: it is ahead, and is left as it is.
 *   <li>If its refs can be trusted and the log reaches back to them, replay the log. Otherwise {@linkplain RefRebuild rebuild}.
 *   <li>Record what it now holds.
 * </ol>
 *
 * One run at a time for a repository. It takes no lease: it writes only what is committed, and only ever forward.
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
    private final ConvergenceReports progress;

    Converger(
            Database database,
            Catalog catalog,
            GenerationsTable generations,
            Disk disk,
            LocalReplicas localReplicas,
            ReplicaSeeder seeder,
            RefLogReplay replay,
            RefRebuild rebuild,
            ConvergenceReports progress) {
        this.database = database;
        this.catalog = catalog;
        this.generations = generations;
        this.disk = disk;
        this.localReplicas = localReplicas;
        this.seeder = seeder;
        this.replay = replay;
        this.rebuild = rebuild;
        this.progress = progress;
    }

    /** Converges on at least the target's version. A run that is under way may have set out for an older one. */
    public Uni<Void> reach(ReplicaTarget target) {
        return converge(target.id())
                .chain(reached -> reached.generation() >= target.version().generation()
                        ? just(reached)
                        : converge(target.id()))
                .replaceWithVoid();
    }

    /** Converges, after comparing every ref on disk with PostgreSQL's whether or not they seem trustworthy. */
    public Uni<Void> recheck(ReplicaTarget target) {
        return reach(target)
                .call(() -> localReplicas.call(target, replica -> {
                    replica.beginRebuild();
                    return true;
                }))
                // The first may join a run that still found them trustworthy.
                .call(() -> converge(target.id()))
                .call(() -> converge(target.id()));
    }

    private Uni<Version> converge(RepositoryId id) {
        return flights.join(id, () -> run(id, TRIES));
    }

    private Uni<Version> run(RepositoryId id, int tries) {
        return catalog.placement(id)
                .invoke(progress::own)
                .chain(placement -> stamp(placement)
                        .chain(stamp -> bringUp(placement, stamp))
                        .chain(reached -> {
                            if (reached.isPresent()) {
                                return progress.reached(placement, reached.get())
                                        .replaceWith(reached.get());
                            }
                            return tries > 1 ? run(id, tries - 1) : progress.stuck(placement);
                        }));
    }

    private Uni<Stamp> stamp(Placement placement) {
        return seeder.ensure(placement).chain(() -> localReplicas.call(placement.target(), OpenReplica::stamp));
    }

    /**
     * A replica that took part in the last write had room for it then, and may be the only one that can serve. One that is behind
     * waits for room, or the others' writes would fill its reserve.
     */
    private Uni<Boolean> requireRoomIfBehind(Placement placement) {
        return placement.isCurrent(progress.own(placement))
                ? just(true)
                : localReplicas.call(placement.target(), replica -> {
                    disk.requireRoom();
                    return true;
                });
    }

    /** Empty if things changed under it, or objects could not be had. */
    private Uni<Optional<Version>> bringUp(Placement placement, Stamp stamp) {
        boolean trusted = stamp.refs() != Stamp.Refs.UNCHECKED;
        return generations.standing(database, placement.id(), stamp.version()).chain(standing -> {
            if (standing == Standing.NEVER_ISSUED) {
                return progress.ahead(placement, stamp);
            }
            if (stamp.version().generation() >= placement.repository().generation() && trusted) {
                return just(Optional.of(stamp.version()));
            }
            return requireRoomIfBehind(placement)
                    .chain(() -> trusted && standing == Standing.ISSUED
                            ? replay.run(placement, stamp.version(), () -> rebuild.run(placement))
                            : rebuild.run(placement));
        });
    }
}
