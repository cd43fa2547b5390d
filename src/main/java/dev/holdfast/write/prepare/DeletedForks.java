package dev.holdfast.write.prepare;

import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static dev.holdfast.platform.async.Unis.when;
import static java.util.function.Predicate.not;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.Stamp;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.async.Unis;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.StampRepair;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.DeletedRepositoriesTable;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.catalog.TombstonesTable.Tombstone;
import dev.holdfast.store.pins.PinQueries;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.jboss.logging.Logger;

/**
 * Copies the commits that pins still wait for out of the directories of a deleted fork.
 *
 * <p>Deleting the fork marks its tombstones as <i>awaited</i>, and no new pin can name the fork afterwards. Each node then <i>hands
 * over</i>: it copies the commits in its directory to a majority of each waiting repository, where the pins retain them. A handover writes
 * no ref, so it runs even while keep-around is paused. Until its handover, a directory is neither removed nor adopted, and writes and
 * backups copy from it. Only the commits of pins that name the fork are ever copied. A waiting repository that is itself deleted
 * gets them too, for as long as it can be undeleted.
 */
@Singleton
public class DeletedForks {
    private static final Logger LOG = Logger.getLogger(DeletedForks.class);
    private static final int PAGE = 5000;

    private final Database database;
    private final Catalog catalog;
    private final DeletedRepositoriesTable deleted;
    private final TombstonesTable tombstones;
    private final ExpectedDirectories directories;
    private final PinQueries pins;
    private final ObjectSpreader spreader;
    private final StampRepair stamps;
    private final Membership membership;
    private final DiskWorkers workers;
    private final Disk disk;

    DeletedForks(
            Database database,
            Catalog catalog,
            DeletedRepositoriesTable deleted,
            TombstonesTable tombstones,
            ExpectedDirectories directories,
            PinQueries pins,
            ObjectSpreader spreader,
            StampRepair stamps,
            Membership membership,
            DiskWorkers workers,
            Disk disk) {
        this.database = database;
        this.catalog = catalog;
        this.deleted = deleted;
        this.tombstones = tombstones;
        this.directories = directories;
        this.pins = pins;
        this.spreader = spreader;
        this.stamps = stamps;
        this.membership = membership;
        this.workers = workers;
        this.disk = disk;
    }

    /** Hands over from this node's directory, if pins wait for it. Fails if pins wait and the directory cannot be opened. */
    public Uni<Void> handOver(Tombstone tombstone) {
        return when(
                tombstone.awaited(),
                () -> stamps.attempt(tombstone)
                        .chain(() -> workers.call(() -> mayHoldCommits(tombstone)))
                        .chain(mayHold -> when(mayHold, () -> copyToAllWaiting(tombstone))));
    }

    /** A directory has nothing to hand over if it is gone, is empty, or now belongs to another repository. */
    private boolean mayHoldCommits(Tombstone tombstone) throws IOException {
        Path directory = disk.directory(tombstone.replicaPath());
        disk.requirePresent();
        return !DurableFiles.list(directory).isEmpty()
                && Stamp.read(directory)
                        .map(stamp -> stamp.belongsTo(tombstone.id(), tombstone.origin()))
                        .orElse(true);
    }

    /** Readies a path for adoption, which overwrites the stamp. A deleted repository that lies there hands over first. */
    public Uni<Void> handOverAt(String replicaPath) {
        return directories
                .tombstonesAt(database, membership.self(), List.of(replicaPath))
                .chain(found -> Loops.each(found, this::handOver));
    }

    /**
     * Runs {@code copy} for each directory that has yet to hand over. A copy that fails is repeated after all the others, which may
     * have supplied its commits, and only a second failure counts. So {@code copy} must succeed at once if nothing is lacking.
     */
    public Uni<Void> fromEach(RepositoryId fork, Function<Tombstone, Uni<Void>> copy) {
        return awaited(fork).chain(awaited -> {
            List<Tombstone> failed = new CopyOnWriteArrayList<>();
            Function<Tombstone, Uni<?>> firstTry = tombstone ->
                    ignoringFailure(copy.apply(tombstone).onFailure().invoke(() -> failed.add(tombstone)));
            Comparator<Tombstone> healthyFirst = Comparator.comparing(each -> !membership.healthy(each.node()));
            return Loops.each(awaited.stream().sorted(healthyFirst).toList(), firstTry)
                    .chain(() -> Loops.each(failed, copy::apply));
        });
    }

    /** A fork that has just been undeleted has no tombstones either, and must not be taken to lack the commits. */
    private Uni<List<Tombstone>> awaited(RepositoryId fork) {
        return tombstones
                .awaited(database, fork)
                .call(() -> catalog.get(fork)
                        .chain(back -> Cause.CONTENDED
                                .because("The fork was undeleted meanwhile.")
                                .uni())
                        .onFailure(Problem.is(ErrorCode.REPOSITORY_NOT_FOUND))
                        .recoverWithNull());
    }

    Uni<Void> copyToMajority(Placement into, RepositoryId fork) {
        return fromEach(fork, tombstone -> copyAwaited(tombstone, into));
    }

    /** Every failure becomes {@code unavailable}, so that damage in a waiting repository cannot kill the job that hands over. */
    private Uni<Void> copyToAllWaiting(Tombstone tombstone) {
        return pins.copyingFrom(database, tombstone.id())
                .map(waiting ->
                        waiting.stream().filter(not(tombstone.id()::equals)).toList())
                .chain(others -> Loops.each(others, id -> copyTo(tombstone, id)))
                .onFailure()
                .transform(failure -> Cause.UNAVAILABLE.because("The deleted repository " + tombstone.id()
                        + " has commits that pins wait for, and they cannot be copied yet ("
                        + Cause.of(Problem.of(failure)).label() + ")."))
                .chain(() -> tombstones.handedOver(database, tombstone));
    }

    /** Only the log names the waiting repository, because the job's error is shown to tokens that may not see it. */
    private Uni<Void> copyTo(Tombstone tombstone, RepositoryId waiting) {
        String message = "The deleted repository %s cannot hand commits over to repository %s: %s";
        return placementEvenIfDeleted(waiting)
                .chain(into -> copyAwaited(tombstone, into).call(() -> requireSameVoters(into)))
                .onFailure()
                .invoke(failure -> LOG.warnf(
                        message, tombstone.id(), waiting, Problem.of(failure).detail()));
    }

    /** Fails if the repository is gone for good. The next handover then no longer finds it waiting. */
    private Uni<Placement> placementEvenIfDeleted(RepositoryId id) {
        return deleted.undoable(database, id)
                .chain(found -> found.map(Unis::just).orElseGet(() -> catalog.placement(id)));
    }

    private Uni<Void> copyAwaited(Tombstone tombstone, Placement into) {
        return Loops.pages(
                after -> pins.awaitedBy(database, into.id(), tombstone.id(), after, PAGE),
                Sha::hex,
                shas -> spreader.toMajority(into, shas, tombstone.source(), tombstone.node()));
    }

    /** A replica that was given up during the copy has not passed the commits on, so the new majority might lack them. */
    private Uni<Placement> requireSameVoters(Placement before) {
        return placementEvenIfDeleted(before.id()).invoke(now -> {
            if (!now.nodes(Replica::voting).equals(before.nodes(Replica::voting))) {
                throw Cause.UNAVAILABLE.because("The replicas of repository " + before.id() + " have changed.");
            }
        });
    }
}
