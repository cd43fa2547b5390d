package dev.holdfast.feature.deletion;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ScratchDirectory;
import dev.holdfast.disk.replica.ReplicaCache;
import dev.holdfast.model.RepositoryId;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;

/** Removes directories from this node's disk. Each is first moved away in one rename, so that a crash never leaves half a repository. */
@Singleton
class DirectoryRemover {
    /** The tree in which Holdfast itself places replicas. Every other tree came with an adopted repository. */
    private static final String OWN_TREE = "@holdfast";

    private final ReplicaCache replicas;
    private final DiskWorkers workers;
    private final Disk disk;

    DirectoryRemover(ReplicaCache replicas, DiskWorkers workers, Disk disk) {
        this.replicas = replicas;
        this.workers = workers;
        this.disk = disk;
    }

    /**
     * Tells whether the directory was removed.
     *
     * @param onlyIfUnused whether the directory stays while it has a transfer
     * @param stillObsolete is asked at the last moment, when nothing else can change the directory
     */
    Uni<Boolean> remove(RepositoryId id, String path, boolean onlyIfUnused, Callable<Boolean> stillObsolete) {
        return workers.transfer(() -> {
            try (ScratchDirectory trash = disk.scratch()) {
                Callable<Boolean> move = () -> stillObsolete.call() && moveOut(path, trash);
                return onlyIfUnused
                        ? replicas.whileUnused(id, path, move).orElse(false)
                        : replicas.whileClosed(id, path, move);
            } catch (IOException e) {
                throw disk.explain(id, e);
            }
        });
    }

    /**
     * Removes a directory of a purged repository, unless it has a transfer. No write can commit there any more, so the holds of writes are
     * not waited for.
     */
    Uni<Boolean> removePurged(RepositoryId id, String path, Callable<Boolean> stillObsolete) {
        replicas.releaseWrites(path);
        return remove(id, path, true, stillObsolete);
    }

    Uni<Boolean> removeEmptyParents(String path) {
        Path top = disk.directory(OWN_TREE);
        return workers.call(() -> {
            DurableFiles.removeEmptyParents(disk.directory(path), top);
            return true;
        });
    }

    private boolean moveOut(String path, ScratchDirectory trash) throws IOException {
        DurableFiles.move(disk.directory(path), trash.directory().resolve("removed"));
        return true;
    }
}
