package dev.holdfast.replicas;

import dev.holdfast.catalog.Replica;
import dev.holdfast.storage.Disk;
import dev.holdfast.storage.OpenReplicas;
import dev.holdfast.storage.Stamp;
import dev.holdfast.storage.Target;
import dev.holdfast.storage.Workers;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jboss.logging.Logger;

/**
 * Gives this node's replica a new stamp, when its own is damaged, gone or another repository's. The stamp is what proves a
 * directory to be this replica and not ahead of the database, so its refs must prove that instead: they must be PostgreSQL's,
 * but for the last write, which a crash may have kept from them.
 */
@Singleton
public class StampRepair {
    private static final Logger LOG = Logger.getLogger(StampRepair.class);

    private final RefComparison comparison;
    private final OpenReplicas replicas;
    private final Workers workers;
    private final Disk disk;

    StampRepair(RefComparison comparison, OpenReplicas replicas, Workers workers, Disk disk) {
        this.comparison = comparison;
        this.replicas = replicas;
        this.workers = workers;
        this.disk = disk;
    }

    /** Tells whether the directory now has a stamp of this repository. Its refs are then still to be rebuilt. */
    public Uni<Boolean> attempt(Target target, Replica own) {
        Path directory = disk.directory(target.replicaPath());
        // Where this node never put a copy, the directory is somebody else's.
        return workers.call(() -> own.seeded() && Files.isDirectory(directory.resolve("objects/pack")))
                .chain(ours -> ours
                        ? compareAndStamp(target, directory)
                        : Uni.createFrom().item(false));
    }

    private Uni<Boolean> compareAndStamp(Target target, Path directory) {
        AtomicBoolean hasRefs = new AtomicBoolean();
        return comparison
                .agrees(
                        target.id(),
                        target.version().generation() - 1,
                        slice -> workers.call(() -> RefComparison.read(directory, slice))
                                .invoke(found -> hasRefs.compareAndSet(
                                        false,
                                        found.entrySet().stream()
                                                .anyMatch(slice.wanted().entrySet()::contains))))
                .chain(agrees -> agrees
                        ? workers.call(() -> replicas.whileClosed(
                                target.id(), target.replicaPath(), () -> stamp(target, directory, hasRefs.get())))
                        : Uni.createFrom().item(false));
    }

    /** Against another repository's intact stamp, having no ref in common proves nothing. */
    private static boolean stamp(Target target, Path directory, boolean hasRefs) throws IOException {
        Optional<Stamp> found = Stamp.read(directory);
        if (found.isPresent() && (!hasRefs || found.get().belongsTo(target.id(), target.origin()))) {
            return found.get().belongsTo(target.id(), target.origin());
        }
        new Stamp(target.id(), target.origin(), target.version(), Stamp.Refs.UNCHECKED, 0, false).write(directory);
        LOG.warnf("The %s file of repository %s was damaged, and is written anew", Stamp.FILE, target.id());
        return true;
    }
}
