package dev.holdfast.disk.pack;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.TransferPatience;
import dev.holdfast.disk.receive.Quarantine;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Singleton;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jboss.logging.Logger;

/** What all work on packs shares on one node: memory, the disk's reserve, and threads that run beside a request. */
@Singleton
public class PackResources {
    private static final Logger LOG = Logger.getLogger(PackResources.class);

    /** JGit's walk, its writer, the bitmaps and the commit graph each keep a record of an object. */
    private static final int REPACK_BYTES_PER_OBJECT = 500;

    /** Each searches for deltas in an eighth of the heap. */
    private static final int REPACKS_AT_ONCE = 2;

    private static final Duration WAIT_FOR_TURN = Duration.ofMinutes(10);

    /** Housekeeping gets at most half the heap out of the memory budget, so that pushes go on beside it. */
    private final int maxRepackKib = (int) (Runtime.getRuntime().maxMemory() / 1024 / 2);

    private final Semaphore repackMemory = new Semaphore(maxRepackKib);
    private final Semaphore repacks = new Semaphore(REPACKS_AT_ONCE, true);
    private final Set<RepositoryId> changed = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "storage-indexing");
        thread.setDaemon(true);
        return thread;
    });
    private final Disk disk;
    private final MemoryBudget memory;
    private final MeterRegistry metrics;

    private record Share(Semaphore permits, int count) {}

    PackResources(Disk disk, MemoryBudget memory, MeterRegistry metrics) {
        this.disk = disk;
        this.memory = memory;
        this.metrics = metrics;
    }

    /** The repositories that may need compaction since the last call: they took a pack, or have a file to rebuild. */
    public List<RepositoryId> takeChanged() {
        List<RepositoryId> taken = List.copyOf(changed);
        taken.forEach(changed::remove);
        return taken;
    }

    public void noteChanged(RepositoryId id) {
        changed.add(id);
    }

    /** Reports an index, a bitmap file or a commit graph that cannot be used, and is made again from its pack. */
    public void reportRebuild(RepositoryId id, String kind, String file) {
        LOG.warnf("The %s %s of repository %s is damaged or gone, and is rebuilt from its pack", kind, file, id);
        metrics.counter("holdfast.replica.rebuilt.files", "kind", kind).increment();
    }

    public Disk disk() {
        return disk;
    }

    public PackLimits limits(Quarantine.Origin origin) {
        return new PackLimits(origin, memory);
    }

    public MemoryClaim claimMemory() {
        return memory.claim();
    }

    public <T> Future<T> inBackground(Callable<T> work) {
        return threads.submit(work);
    }

    /** Waits for work that {@link #inBackground} began, and fails as that did. */
    public static <T> T result(Future<T> work, Duration patience) throws IOException, TimeoutException {
        try {
            return work.get(patience.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException failure) {
                throw failure;
            }
            if (e.getCause() instanceof Error failure) {
                throw failure;
            }
            throw (RuntimeException) requireNonNull(e.getCause());
        }
    }

    /** Waits for a turn, and then as {@link #reserveMemory} does. */
    public Closeable reserveForRepack(RepositoryId id, long objects) throws InterruptedIOException {
        int kib = repackKib(id, objects);
        return acquire(List.of(new Share(repacks, 1), new Share(repackMemory, kib)), kib);
    }

    /** Waits for the memory to pack so many objects. It refuses at once if the heap is too small for them. */
    public Closeable reserveMemory(RepositoryId id, long objects) throws InterruptedIOException {
        int kib = repackKib(id, objects);
        return acquire(List.of(new Share(repackMemory, kib)), kib);
    }

    /** Whether the heap is large enough to pack so many objects. */
    public boolean canPack(long objects) {
        return objects * REPACK_BYTES_PER_OBJECT / 1024 <= maxRepackKib;
    }

    private int repackKib(RepositoryId id, long objects) {
        long kib = objects * REPACK_BYTES_PER_OBJECT / 1024;
        if (!canPack(objects)) {
            throw Cause.RESOURCE_EXHAUSTED.because(
                    ("Housekeeping of repository %s needs a heap of %d MiB for %d objects, and this node has "
                                    + "%d MiB. Nothing was removed. Give the node more memory.")
                            .formatted(id, 1 + 2 * kib / 1024, objects, 2L * maxRepackKib / 1024));
        }
        return (int) kib;
    }

    /** Takes the shares in their order and then the memory, or nothing. Closing gives them back. */
    private Closeable acquire(List<Share> shares, int kib) throws InterruptedIOException {
        List<Share> taken = new ArrayList<>();
        MemoryClaim claim = memory.claim();
        Runnable giveBack = () -> {
            claim.close();
            taken.forEach(share -> share.permits().release(share.count()));
        };
        try {
            for (Share share : shares) {
                awaitTurn(millis -> share.permits().tryAcquire(share.count(), millis, TimeUnit.MILLISECONDS));
                taken.add(share);
            }
            awaitTurn(millis -> claim.tryTakeWithin(1024L * kib, millis));
            return giveBack::run;
        } catch (InterruptedIOException | Problem e) {
            giveBack.run();
            throw e;
        }
    }

    private static void awaitTurn(TransferPatience.Wait turn) throws InterruptedIOException {
        if (!TransferPatience.of(WAIT_FOR_TURN).outlasts(turn)) {
            throw Cause.RESOURCE_EXHAUSTED.because(
                    "Other work has the memory that housekeeping needs. It is tried again.");
        }
    }
}
