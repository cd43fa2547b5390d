package dev.holdfast.disk;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.Streams;
import dev.holdfast.platform.limits.RepositoryShares;
import dev.holdfast.platform.logging.RequestId;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jboss.threads.EnhancedQueueExecutor;

/**
 * The only threads that touch the disk. Short calls and long transfers have separate, bounded pools, so that slow
 * clients cannot starve writes. Results come back on the caller's event loop.
 */
@Singleton
public class DiskWorkers {
    private static final int CALL_THREADS = 32;
    private static final int CALLS_WAITING = 2048;

    private final int processors = Runtime.getRuntime().availableProcessors();
    private final Vertx vertx;
    private final Executor calls;
    private final ThreadPoolExecutor transfers;
    private final ThreadPoolExecutor assistants;
    private final RepositoryShares clientShares;

    DiskWorkers(Vertx vertx, Settings settings, MeterRegistry metrics) {
        this.vertx = vertx;
        this.calls = callPool();
        int maxTransfers = settings.storage().maxTransfers();
        this.transfers = pool("storage-transfer", maxTransfers, new SynchronousQueue<>());
        this.assistants = pool("storage-assistant", processors, new LinkedBlockingQueue<>(maxTransfers));
        assistants.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
        this.clientShares = new RepositoryShares(maxTransfers - maxTransfers / 4);
        metrics.gauge("holdfast.storage.transfers", transfers, ThreadPoolExecutor::getActiveCount);
    }

    /** Blocking work between two streams. */
    @FunctionalInterface
    public interface PipeWork {
        void run(InputStream in, OutputStream out) throws IOException;
    }

    /** Runs short work, such as a storage call. The work is skipped if the caller has cancelled by the time that a thread is free. */
    public <T> Uni<T> call(Callable<T> work) {
        return runOn(calls, work);
    }

    /** Runs long work. Transfers do not queue: the work is refused if no thread is free. */
    public <T> Uni<T> transfer(Callable<T> work) {
        return runOn(transfers, work);
    }

    /**
     * Like {@link #pipe(Multi, PipeWork)}, but for a client. The transfer counts against its repository's share of the threads, and a stalled
     * client is dropped sooner when threads are scarce.
     */
    public Multi<Buffer> pipe(RepositoryId id, Multi<Buffer> input, PipeWork work) {
        clientShares.requireFree(id);
        WaitLimit waitLimit = new WaitLimit(Streams.STALL, () -> transfersFull() || clientShares.isSpent(id));
        return pipe(input, waitLimit, (in, out) -> {
            Runnable giveBack = clientShares.take(id);
            try {
                work.run(in, out);
            } finally {
                giveBack.run();
            }
        });
    }

    /**
     * Runs {@code work} when the result is subscribed to. The work's writes block while the subscriber is behind, and fail once the
     * subscriber has cancelled. If no transfer thread is free, this method throws at once, while the caller can still try another node.
     */
    public Multi<Buffer> pipe(Multi<Buffer> input, PipeWork work) {
        return pipe(input, WaitLimit.of(Streams.STALL), work);
    }

    private Multi<Buffer> pipe(Multi<Buffer> input, WaitLimit waitLimit, PipeWork work) {
        if (transfersFull()) {
            throw overloaded();
        }
        return Multi.createFrom().emitter(emitter -> {
            EmittingOutputStream out = new EmittingOutputStream(emitter, waitLimit);
            transfer(() -> {
                        try (InputStream in = new SubscribingInputStream(input, waitLimit)) {
                            work.run(in, out);
                            out.flush();
                            return true;
                        }
                    })
                    .subscribe()
                    .with(done -> emitter.complete(), out::fail);
        });
    }

    /**
     * Runs work that only makes a transfer quicker, and drops it if too much is waiting. The JDK's common pool cannot do this: JGit waits
     * for that pool while it holds a lock that such work needs.
     */
    public void assist(Runnable work) {
        assistants.execute(work);
    }

    /** Whether this node streams so much, for its number of cores, that a read had better go to another node. */
    public boolean busy() {
        return transfers.getActiveCount() >= 4 * processors;
    }

    private boolean transfersFull() {
        return transfers.getActiveCount() >= transfers.getMaximumPoolSize();
    }

    private <T> Uni<T> runOn(Executor pool, Callable<T> work) {
        return Uni.createFrom().emitter(emitter -> {
            Context context = vertx.getOrCreateContext();
            String requestId = RequestId.current();
            AtomicBoolean wanted = new AtomicBoolean(true);
            emitter.onTermination(() -> wanted.set(false));
            try {
                pool.execute(() -> {
                    if (wanted.get()) {
                        RequestId.set(requestId);
                        Runnable answer = attempt(work, emitter);
                        context.runOnContext(unused -> answer.run());
                    }
                });
            } catch (RejectedExecutionException rejected) {
                // Blaming the node counts toward its circuit breaker. Writes need only calls, so transfers do not
                // count.
                emitter.fail(pool == calls ? overloaded().blaming(Blame.NODE) : overloaded());
            }
        });
    }

    private static <T> Runnable attempt(Callable<T> work, UniEmitter<? super T> emitter) {
        try {
            T result = work.call();
            return () -> emitter.complete(result);
        } catch (Exception | Error failure) {
            return () -> emitter.fail(failure);
        }
    }

    private static Problem overloaded() {
        return Cause.RESOURCE_EXHAUSTED.because("A storage is as busy as it may be. Try again shortly.");
    }

    /** The JDK's pool would start all its threads and wake them in turn. This one reuses the thread that ran last, whose caches are warm. */
    private static Executor callPool() {
        return new EnhancedQueueExecutor.Builder()
                .setCorePoolSize(CALL_THREADS)
                .setMaximumPoolSize(CALL_THREADS)
                .setMaximumQueueSize(CALLS_WAITING)
                .setKeepAliveTime(Duration.ofMinutes(1))
                .allowCoreThreadTimeOut(true)
                .setThreadFactory(daemons("storage-call"))
                .setRegisterMBean(false)
                .build();
    }

    private static ThreadPoolExecutor pool(String name, int threads, BlockingQueue<Runnable> queue) {
        int core = queue instanceof SynchronousQueue ? 0 : threads;
        ThreadPoolExecutor pool = new ThreadPoolExecutor(core, threads, 1, TimeUnit.MINUTES, queue, daemons(name));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }

    private static ThreadFactory daemons(String name) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = new Thread(task, name + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            return thread;
        };
    }
}
