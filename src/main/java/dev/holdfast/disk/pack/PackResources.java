package dev.holdfast.disk.pack;

import static java.util.Objects.requireNonNull;

import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DiskWorkers;
import dev.holdfast.disk.WaitLimit;
import dev.holdfast.disk.graph.CommitCache;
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
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jboss.logging.Logger;

/** The resources that all work on packs shares on one node: memory, the disk, and background threads. */
@Singleton
public class PackResources {
    private static final Logger LOG = Logger.getLogger(PackResources.class);

    /** JGit's walk, its writer, the bitmaps and the commit graph each keep a record of an object. */
    private static final int REPACK_BYTES_PER_OBJECT = 500;

    /** Each repack searches for deltas in an eighth of the heap. */
    private static final int REPACKS_AT_ONCE = 2;

    private static final Duration WAIT_FOR_TURN = Duration.ofMinutes(10);

    /** Housekeeping claims at most half the heap from the memory budget, so that pushes can go on beside it. */
    private final int maxRepackKib = (int) (Runtime.getRuntime().maxMemory() / 1024 / 2);

    private final Semaphore repackMemory = new Semaphore(maxRepackKib);
    private final Semaphore repacks = new Semaphore(REPACKS_AT_ONCE, true);
    private final Set<RepositoryId> changed = ConcurrentHashMap.newKeySet();
    private final Set<RepositoryId> toMeasure = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool(task -> {
        Thread thread = new Thread(task, "storage-indexing");
        thread.setDaemon(true);
        return thread;
    });
    private final Disk disk;
    private final DiskWorkers workers;
    private final MemoryBudget memory;
    private final MeterRegistry metrics;
    private final CommitCache commitCache;

    private record Permits(Semaphore semaphore, int count) {}

    PackResources(Disk disk, DiskWorkers workers, MemoryBudget memory, MeterRegistry metrics) {
        this.disk = disk;
        this.workers = workers;
        this.memory = memory;
        this.metrics = metrics;
        this.commitCache = new CommitCache(memory);
    }

    /** Returns and forgets the repositories that may need compaction, because they got a new pack or have a file to rebuild. */
    public List<RepositoryId> takeChanged() {
        return take(changed);
    }

    public void noteChanged(RepositoryId id) {
        changed.add(id);
    }

    /** Returns and forgets the repositories whose replica may have another size than the catalog says. */
    public List<RepositoryId> takeToMeasure() {
        return take(toMeasure);
    }

    public void noteToMeasure(RepositoryId id) {
        toMeasure.add(id);
    }

    private static List<RepositoryId> take(Set<RepositoryId> noted) {
        List<RepositoryId> taken = List.copyOf(noted);
        taken.forEach(noted::remove);
        return taken;
    }

    /** Logs and counts that an index, a bitmap file or a commit graph is unusable, and is rebuilt from its pack. */
    public void reportRebuild(RepositoryId id, String kind, String file) {
        LOG.warnf("The %s %s of repository %s is damaged or gone, and is rebuilt from its pack", kind, file, id);
        metrics.counter("holdfast.replica.rebuilt.files", "kind", kind).increment();
    }

    public Disk disk() {
        return disk;
    }

    /** Threads that make work quicker if they are free, and that nothing may wait for. */
    public Executor assistants() {
        return workers::assist;
    }

    public CommitCache commitCache() {
        return commitCache;
    }

    public PackLimits limits(PackOrigin origin) {
        return new PackLimits(origin, memory);
    }

    /** The most memory that all claims together can have. */
    public long memoryCapacity() {
        return memory.capacity();
    }

    public MemoryClaim claimMemory() {
        return memory.claim();
    }

    public <T> Future<T> inBackground(Callable<T> work) {
        return threads.submit(work);
    }

    /** Waits for work that {@link #inBackground} started, and rethrows the work's failure. */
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

    /** Waits until few enough repacks are running, and then reserves memory like {@link #reserveMemory}. */
    public Closeable reserveForRepack(RepositoryId id, long objects) throws InterruptedIOException {
        int kib = repackKib(id, objects);
        return acquire(List.of(new Permits(repacks, 1), new Permits(repackMemory, kib)), kib);
    }

    /** Waits for the memory to pack this many objects. Fails at once if the heap could never hold them. */
    public Closeable reserveMemory(RepositoryId id, long objects) throws InterruptedIOException {
        int kib = repackKib(id, objects);
        return acquire(List.of(new Permits(repackMemory, kib)), kib);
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

    /** Acquires the permits in order and then the memory, all or nothing. Closing the result releases them. */
    private Closeable acquire(List<Permits> needed, int kib) throws InterruptedIOException {
        List<Permits> taken = new ArrayList<>();
        MemoryClaim claim = memory.claim();
        Runnable giveBack = () -> {
            claim.close();
            taken.forEach(permits -> permits.semaphore().release(permits.count()));
        };
        try {
            for (Permits permits : needed) {
                awaitTurn(millis -> permits.semaphore().tryAcquire(permits.count(), millis, TimeUnit.MILLISECONDS));
                taken.add(permits);
            }
            awaitTurn(millis -> claim.tryTakeWithin(1024L * kib, millis));
            return giveBack::run;
        } catch (InterruptedIOException | Problem e) {
            giveBack.run();
            throw e;
        }
    }

    private static void awaitTurn(WaitLimit.Wait turn) throws InterruptedIOException {
        if (!WaitLimit.of(WAIT_FOR_TURN).await(turn)) {
            throw Cause.RESOURCE_EXHAUSTED.because(
                    "Other work has the memory that housekeeping needs. It is tried again.");
        }
    }
}
