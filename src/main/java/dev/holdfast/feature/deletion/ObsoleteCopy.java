package dev.holdfast.feature.deletion;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.Stamp;
import dev.holdfast.model.Version;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.Database;
import dev.holdfast.store.catalog.ExpectedDirectories;
import dev.holdfast.store.catalog.TombstonesTable.Tombstone;
import dev.holdfast.store.refs.GenerationsTable;
import dev.holdfast.store.refs.GenerationsTable.VersionStatus;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jboss.logging.Logger;

/**
 * The removal of the one directory that a tombstone records.
 *
 * <p>The directory's stamp must show that this is the copy which was given up, at a version that the database issued. Any other directory
 * is left alone. If the repository still exists, {@linkplain RemainingCopies another copy must pass verification}, and the directory's
 * transfers must have ended. The transfers of a deleted repository are not waited for.
 */
@Singleton
class ObsoleteCopy {
    private static final Logger LOG = Logger.getLogger(ObsoleteCopy.class);

    private final Database database;
    private final GenerationsTable generations;
    private final ExpectedDirectories directories;
    private final RemainingCopies remaining;
    private final DirectoryRemover remover;
    private final DiskWorkers workers;
    private final Disk disk;
    private final String virtualStorage;

    ObsoleteCopy(
            Database database,
            GenerationsTable generations,
            ExpectedDirectories directories,
            RemainingCopies remaining,
            DirectoryRemover remover,
            DiskWorkers workers,
            Disk disk,
            Settings settings) {
        this.database = database;
        this.generations = generations;
        this.directories = directories;
        this.remaining = remaining;
        this.remover = remover;
        this.workers = workers;
        this.disk = disk;
        this.virtualStorage = settings.node().virtualStorage();
    }

    /** Gives false if the removal has to be tried again. */
    Uni<Boolean> remove(Tombstone tombstone) {
        return obsoleteVersion(tombstone)
                .chain(version -> version.isPresent() ? removeAt(tombstone, version.get()) : leaveInPlace(tombstone));
    }

    /** The directory's version, or empty if the directory must stay. */
    private Uni<Optional<Version>> obsoleteVersion(Tombstone tombstone) {
        return workers.call(() -> provenVersion(tombstone))
                .chain(proven -> proven.isEmpty()
                        ? just(proven)
                        : generations
                                .statusOf(database, tombstone.id(), proven.get())
                                .map(standing -> proven.filter(version -> standing != VersionStatus.NEVER_ISSUED)));
    }

    private Uni<Boolean> removeAt(Tombstone tombstone, Version obsolete) {
        Callable<Boolean> unchanged = () -> provenVersion(tombstone).equals(Optional.of(obsolete));
        return remaining
                .requireIfNeeded(tombstone)
                .chain(exists -> remover.remove(tombstone.id(), tombstone.replicaPath(), exists, unchanged));
    }

    /** The directory may be a replica again, as after an import that another run has finished. So it is not even closed. */
    private Uni<Boolean> leaveInPlace(Tombstone tombstone) {
        String path = tombstone.replicaPath();
        return directories
                .at(database, tombstone.node(), virtualStorage, List.of(path))
                .chain(replicas -> workers.call(() -> {
                    disk.requirePresent();
                    if (replicas.isEmpty() && Files.exists(disk.directory(path))) {
                        LOG.warnf("%s is not what repository %s left behind, so it stays", path, tombstone.id());
                    }
                    return true;
                }));
    }

    /** The directory's version, if the tombstone proves that this is the copy which was given up. Blocks. */
    private Optional<Version> provenVersion(Tombstone tombstone) throws IOException {
        return Stamp.read(disk.directory(tombstone.replicaPath()))
                .filter(stamp -> tombstone.proves(stamp.id(), stamp.origin(), stamp.version()))
                .map(Stamp::version);
    }
}
