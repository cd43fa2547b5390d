package dev.holdfast.disk.replica;

import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static io.quarkus.scheduler.Scheduled.ConcurrentExecution.SKIP;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.DamageNotes;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ReplicaLock;
import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.pack.PackResources;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Problem;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** The replicas that this node has open, with exactly one instance for each. The least recently used replicas are closed. */
@Singleton
public class ReplicaCache {

    private static final Logger LOG = Logger.getLogger(ReplicaCache.class);
    private static final Duration IDLE = Duration.ofMinutes(2);

    private final Map<String, Slot> slots = new LinkedHashMap<>(16, 0.75f, true);
    private final Disk disk;
    private final DiskWorkers workers;
    private final PackResources resources;
    private final DamageNotes notes;
    private final Duration lockWait;

    ReplicaCache(
            Disk disk,
            DiskWorkers workers,
            PackResources resources,
            DamageNotes notes,
            Settings settings,
            MeterRegistry metrics) {
        this.resources = resources;
        this.notes = notes;
        this.disk = disk;
        this.workers = workers;
        // Less than a call's deadline, so that waiting behind one stuck replica does not count against the node.
        this.lockWait = settings.storage().timeout().dividedBy(2);
        metrics.gauge("holdfast.replicas.open", slots, Map::size);
    }

    /** Blocking work on an open replica. */
    @FunctionalInterface
    public interface Work<T> {
        T run(OpenReplica replica) throws IOException;
    }

    /** Blocks. Runs the work on the replica. Fails only with a {@link Problem}, which is a {@link Damage} if the replica is not sound. */
    public <T> T use(ReplicaTarget target, Work<T> work) {
        return withSlot(target.id(), target.replicaPath(), slot -> {
            OpenReplica replica = slot.open(target);
            List<StoredPack> packsBefore = replica.objects().packs().all();
            try {
                return replica.objects().work(replica, work);
            } finally {
                if (!packsBefore.equals(replica.objects().packs().all())) {
                    resources.noteToMeasure(target.id());
                }
            }
        });
    }

    /** Blocks. Runs work that moves or removes the replica's directory. Nobody can open the replica meanwhile. */
    public <T> T whileClosed(RepositoryId id, String replicaPath, Callable<T> work) {
        return withLockedSlot(id, replicaPath, slot -> {
            slot.abandon();
            return work.call();
        });
    }

    /** Blocks. Runs short work while no pack of the replica moves, and neither does its directory. It does not open the replica. */
    public <T> T whileLocked(RepositoryId id, String replicaPath, Callable<T> work) {
        return withLockedSlot(id, replicaPath, slot -> work.call());
    }

    /** As {@link #whileClosed}, but does nothing and returns empty if the replica is in use or holds a write's objects. */
    public <T> Optional<T> whileUnused(RepositoryId id, String replicaPath, Callable<T> work) {
        return withLockedSlot(id, replicaPath, slot -> {
            synchronized (this) {
                if (slot.users > 1 || slot.holdsWrite()) {
                    return Optional.empty();
                }
                slot.abandon();
            }
            return Optional.of(work.call());
        });
    }

    @Scheduled(every = "30s", concurrentExecution = SKIP)
    Uni<Void> closeIdle() {
        return ignoringFailure(workers.call(() -> close(enterIdle(IDLE, JGitSetup.MAX_OPEN_REPLICAS))));
    }

    /** Syncs the refs of every replica, so that the next start need not check them. */
    public void closeAll() {
        close(enterIdle(Duration.ZERO, JGitSetup.MAX_OPEN_REPLICAS));
    }

    /** The stamp of the replica at this path, if open. Unlike the file, it shows that unsynced refs were written by this process. */
    public synchronized Optional<Stamp> stampIfOpen(String replicaPath) {
        return Optional.ofNullable(slots.get(replicaPath))
                .map(slot -> slot.replica)
                .map(OpenReplica::stamp);
    }

    /** Ends the holds of all writes to the replica at this path. It does not block. */
    public synchronized void releaseWrites(String replicaPath) {
        Optional.ofNullable(slots.get(replicaPath))
                .map(slot -> slot.replica)
                .ifPresent(open -> open.writeHolds().releaseAll());
    }

    /** Whether a write in flight relies on objects here. */
    public synchronized boolean holdsWrites() {
        return slots.values().stream().anyMatch(Slot::holdsWrite);
    }

    private <T> T withLockedSlot(RepositoryId id, String replicaPath, SlotWork<T> work) {
        try {
            return withSlot(id, replicaPath, slot -> slot.lock.hold(() -> work.run(slot)));
        } finally {
            // The work may have put another directory in the replica's place.
            resources.noteToMeasure(id);
        }
    }

    private <T> T withSlot(RepositoryId id, String replicaPath, SlotWork<T> work) {
        Slot slot = enter(replicaPath);
        try {
            return work.run(slot);
        } catch (Exception | OutOfMemoryError failure) {
            throw disk.explain(id, failure);
        } finally {
            leave(slot);
            close(enterSurplus());
        }
    }

    private synchronized Slot enter(String replicaPath) {
        Slot slot = slots.computeIfAbsent(replicaPath, Slot::new);
        slot.users++;
        slot.usedAt = System.nanoTime();
        return slot;
    }

    private synchronized void leave(Slot slot) {
        if (--slot.users == 0 && slot.replica == null) {
            slots.remove(slot.replicaPath);
        }
    }

    private synchronized List<Slot> enterSurplus() {
        return slots.size() > JGitSetup.MAX_OPEN_REPLICAS ? enterIdle(Duration.ZERO, 1) : List.of();
    }

    /** Enters slots that nobody has used for the given time, and returns them. The caller must leave each. */
    private synchronized List<Slot> enterIdle(Duration atLeast, int limit) {
        long now = System.nanoTime();
        List<Slot> idle = slots.values().stream()
                .filter(slot -> slot.users == 0 && now - slot.usedAt >= atLeast.toNanos() && !slot.holdsWrite())
                .limit(limit)
                .toList();
        idle.forEach(slot -> slot.users++);
        return idle;
    }

    private int close(List<Slot> entered) {
        for (Slot slot : entered) {
            try {
                slot.lock.run(slot::closeIfAlone);
            } catch (IOException | Problem e) {
                LOG.debugf(e, "%s was not closed cleanly, so its refs will be checked", slot.replicaPath);
            } finally {
                leave(slot);
            }
        }
        return entered.size();
    }

    private interface SlotWork<T> {
        T run(Slot slot) throws Exception;
    }

    /**
     * One replica path, with its lock and its open replica, if any. A user enters the slot and leaves it, which counts in {@code users}.
     */
    private final class Slot {
        final String replicaPath;
        final Path directory;
        final ReplicaLock lock = new ReplicaLock(lockWait);
        volatile @Nullable OpenReplica replica;
        int users;
        long usedAt;

        Slot(String replicaPath) {
            this.replicaPath = replicaPath;
            this.directory = disk.directory(replicaPath);
        }

        OpenReplica open(ReplicaTarget target) throws IOException {
            OpenReplica current = replica;
            OpenReplica open = current != null && current.stillThere() ? current : lock.hold(() -> reopen(target));
            if (!open.stamp().belongsTo(target.id(), target.origin())) {
                throw new Damage(ReplicaState.AHEAD, target.id(), "its directory holds another repository");
            }
            return open;
        }

        boolean holdsWrite() {
            OpenReplica current = replica;
            return current != null && !current.writeHolds().tips().isEmpty();
        }

        void abandon() throws IOException {
            OpenReplica current = replica;
            replica = null;
            if (current != null) {
                current.abandon();
            }
        }

        void closeIfAlone() throws IOException {
            OpenReplica current = replica;
            synchronized (ReplicaCache.this) {
                if (users > 1 || current == null) {
                    return;
                }
                replica = null;
            }
            current.close();
        }

        private OpenReplica reopen(ReplicaTarget target) throws IOException {
            OpenReplica current = replica;
            if (current != null && current.stillThere()) {
                return current;
            }
            abandon();
            disk.requirePresent();
            Optional<Stamp> stamp = Stamp.read(directory);
            if (stamp.isEmpty()) {
                throw DurableFiles.list(directory).isEmpty()
                        ? new Damage(ReplicaState.MISSING, target.id(), "its directory is gone")
                        : new Damage(ReplicaState.CORRUPT, target.id(), "its " + Stamp.FILE + " file cannot be read");
            }
            OpenReplica opened = new OpenReplica(directory, stamp.get(), lock, resources, notes);
            replica = opened;
            return opened;
        }
    }
}
