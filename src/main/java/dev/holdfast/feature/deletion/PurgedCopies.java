package dev.holdfast.feature.deletion;

import static dev.holdfast.platform.async.Unis.block;
import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.disk.DamagedCopies;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.pack.PackList;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.Converger;
import dev.holdfast.replication.repair.ReplicaRepair;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.TombstonesTable.Tombstone;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * The removal of all that this node's disk has of a purged repository: its directory, and damaged copies that were set aside.
 *
 * <p>A directory goes if it is provably the repository's, at whatever version, and once its transfers have ended. One that is provably
 * another repository's stays. Any other directory stays too, and fails the removal, because it may hold the repository's content.
 */
@Singleton
class PurgedCopies {

    private final Database database;
    private final ExpectedDirectories directories;
    private final RemainingCopies remaining;
    private final DirectoryRemover remover;
    private final Converger converger;
    private final ReplicaRepair repair;
    private final DiskWorkers workers;
    private final Disk disk;
    private final Settings.Node self;

    PurgedCopies(
            Database database,
            ExpectedDirectories directories,
            RemainingCopies remaining,
            DirectoryRemover remover,
            Converger converger,
            ReplicaRepair repair,
            DiskWorkers workers,
            Disk disk,
            Settings settings) {
        this.database = database;
        this.directories = directories;
        this.remaining = remaining;
        this.remover = remover;
        this.converger = converger;
        this.repair = repair;
        this.workers = workers;
        this.disk = disk;
        this.self = settings.node();
    }

    /** The paths of the directories that are the repository's, and of those that nothing is known about. */
    private record Found(List<String> own, List<String> unproven) {}

    /** Gives false if the removal has to be tried again. */
    Uni<Boolean> remove(Tombstone tombstone) {
        return awaitCopying(tombstone.source()).chain(() -> removeRest(tombstone));
    }

    /** Whether the disk has a directory that a purge would remove or name. One that cannot be read counts. */
    Uni<Boolean> anyLeft(Tombstone tombstone) {
        return workers.transfer(() -> search(tombstone))
                .map(found -> !found.own().isEmpty() || !found.unproven().isEmpty())
                .onFailure(IOException.class)
                .recoverWithItem(true);
    }

    /** A copy that is under way could put a directory in place after the search. These calls join such a copy, and can begin none. */
    private Uni<Void> awaitCopying(ReplicaTarget purged) {
        return ignoringFailure(repair.verify(purged.id())).chain(() -> ignoringFailure(converger.reach(purged)));
    }

    /** Removes one directory at a time. So the last search is one that has found nothing to remove. */
    private Uni<Boolean> removeRest(Tombstone tombstone) {
        Uni<Found> search = workers.transfer(() -> search(tombstone))
                .onFailure(IOException.class)
                .transform(failure -> disk.explain(tombstone.id(), failure));
        return search.chain(found -> {
            if (found.own().isEmpty()) {
                return found.unproven().isEmpty()
                        ? just(true)
                        : unproven(tombstone, found.unproven()).uni();
            }
            String path = found.own().get(0);
            // Only the directory at the replica's own path can be the last good copy of a repository that was adopted
            // there.
            return when(path.equals(tombstone.replicaPath()), () -> remaining.requireIfNeeded(tombstone))
                    .chain(() -> remover.removePurged(tombstone.id(), path, () -> belongsTo(path, tombstone.source())))
                    .chain(removed -> removed ? removeRest(tombstone) : just(false));
        });
    }

    /** Blocks. */
    private Found search(Tombstone tombstone) throws IOException {
        List<String> paths = occupiedPaths(tombstone.replicaPath());
        disk.requirePresent();
        Found found = new Found(new ArrayList<>(), new ArrayList<>());
        for (String path : paths) {
            if (isReplica(path)) {
                continue;
            }
            if (belongsTo(path, tombstone.source())) {
                found.own().add(path);
            } else if (!belongsToSuccessor(path, tombstone)) {
                found.unproven().add(path);
            }
        }
        return found;
    }

    private List<String> occupiedPaths(String replicaPath) throws IOException {
        Path directory = disk.directory(replicaPath);
        List<Path> candidates = new ArrayList<>(DamagedCopies.beside(directory));
        candidates.add(directory);
        List<String> paths = new ArrayList<>();
        for (Path entry : candidates) {
            if (!DurableFiles.list(entry).isEmpty()) {
                paths.add(disk.root().relativize(entry).toString());
            }
        }
        return paths;
    }

    /** Whether the directory is in use by a repository that was adopted or copied there. */
    private boolean isReplica(String path) {
        return block(directories.at(database, self.name(), self.virtualStorage(), List.of(path))).stream()
                .anyMatch(expected -> expected.replica().seeded());
    }

    /** Whether the directory is a copy of another repository, deleted or not, that has had its path or the purged one's. */
    private boolean belongsToSuccessor(String path, Tombstone purged) throws IOException {
        List<ReplicaTarget> others = new ArrayList<>();
        block(directories.owner(database, self.virtualStorage(), purged.replicaPath()))
                .ifPresent(owner -> others.add(owner.target()));
        block(directories.tombstonesAt(database, self.name(), List.of(path, purged.replicaPath())))
                .forEach(tombstone -> others.add(tombstone.source()));
        for (ReplicaTarget other : others) {
            if (belongsTo(path, other)) {
                return true;
            }
        }
        return false;
    }

    /** The stamp is the proof. If that is damaged, the list of packs is. */
    private boolean belongsTo(String path, ReplicaTarget repository) throws IOException {
        Path directory = disk.directory(path);
        Optional<Stamp> stamp = Stamp.read(directory);
        return stamp.isPresent()
                ? stamp.get().belongsTo(repository.id(), repository.origin())
                : PackList.belongsTo(directory, repository.origin());
    }

    private Problem unproven(Tombstone tombstone, List<String> paths) {
        return Cause.UNAVAILABLE.because("The node " + self.name() + " has " + String.join(" and ", paths)
                + ", which may hold repository " + tombstone.id() + ". Nothing proves that, so it stays."
                + " Remove it or move it away, and purge again.");
    }
}
