package dev.holdfast.disk.replica;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Cause;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.io.function.IORunnable;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a repack from pruning what arriving packs need. A repack that is running is told of their dependencies, and none may begin between
 * the parts of a copy. Thread-safe, but callers hold the replica's lock to begin a repack or to record dependencies.
 */
final class RepackGate {
    private final RepositoryId id;
    private final AtomicInteger unfinishedCopies = new AtomicInteger();

    /** The objects that packs installed during a repack depend on. Null unless a repack runs. The replica's lock guards the list. */
    private volatile @Nullable List<ObjectId> lateDependencies;

    RepackGate(RepositoryId id) {
        this.id = id;
    }

    /** Returns a list that collects the recorded dependencies until {@link #endRepack}. */
    List<ObjectId> beginRepack() {
        if (lateDependencies != null) {
            throw Cause.CONTENDED.because("Housekeeping is already running on a replica of repository " + id + ".");
        }
        if (unfinishedCopies.get() > 0) {
            throw Cause.CONTENDED.because("A large copy is arriving in a replica of repository " + id + ".");
        }
        List<ObjectId> dependencies = new ArrayList<>();
        lateDependencies = dependencies;
        return dependencies;
    }

    void endRepack() {
        lateDependencies = null;
    }

    void recordDependencies(Collection<? extends ObjectId> dependsOn) {
        List<ObjectId> dependencies = lateDependencies;
        if (dependencies != null) {
            dependencies.addAll(dependsOn);
        }
    }

    void withoutNewRepacks(IORunnable installation) throws IOException {
        unfinishedCopies.incrementAndGet();
        try {
            installation.run();
        } finally {
            unfinishedCopies.decrementAndGet();
        }
    }
}
