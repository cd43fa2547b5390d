package dev.holdfast.platform.limits;

import static dev.holdfast.platform.async.Unis.deferred;

import dev.holdfast.platform.errors.Problem;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * The one account of a node's memory. Work whose size a client decides makes a {@link MemoryClaim} before it allocates, and is refused
 * if the budget is spent. The budget is three quarters of the heap. The rest is for the program itself, for claims too small to
 * count, and for JGit's caches, which the garbage collector empties when it has to. Thread-safe.
 */
@Singleton
public class MemoryBudget {
    private final List<Runnable> caches = new CopyOnWriteArrayList<>();
    private final long capacity;
    private long claimed;

    @Inject
    MemoryBudget(MeterRegistry metrics) {
        this(Runtime.getRuntime().maxMemory() / 4 * 3);
        Gauge.builder("holdfast.memory.budget.bytes", this::capacity).register(metrics);
        Gauge.builder("holdfast.memory.claimed.bytes", this::claimed).register(metrics);
    }

    public MemoryBudget(long capacity) {
        this.capacity = capacity;
    }

    /** A claim that holds nothing yet. */
    public MemoryClaim claim() {
        return new MemoryClaim(this);
    }

    /** Runs the work with a claim on that many bytes. If the claim is refused, the work does not begin. */
    public <T> Uni<T> holding(long bytes, Supplier<Uni<T>> work) {
        return deferred(() -> {
            MemoryClaim claim = claim();
            try {
                claim.take(bytes);
            } catch (Problem refusal) {
                throw refusal.nothingChanged();
            }
            return deferred(work::get).onTermination().invoke(claim::close);
        });
    }

    public long capacity() {
        return capacity;
    }

    public synchronized long claimed() {
        return claimed;
    }

    /** Registers a cache. Before any work is refused, {@code empty} is run to make the cache give back its memory. */
    public void whenShort(Runnable empty) {
        caches.add(empty);
    }

    /** Blocks until {@code bytes} are free, or {@code millis} have passed. */
    synchronized void awaitFree(long bytes, long millis) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
        while (claimed + bytes > capacity && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
    }

    void emptyCaches() {
        caches.forEach(Runnable::run);
    }

    /** A negative amount gives memory back, and always succeeds. */
    synchronized boolean add(long bytes) {
        if (claimed + bytes > capacity) {
            return false;
        }
        claimed += bytes;
        if (bytes < 0) {
            notifyAll();
        }
        return true;
    }
}
