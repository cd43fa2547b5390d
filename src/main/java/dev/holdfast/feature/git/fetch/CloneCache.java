package dev.holdfast.feature.git.fetch;

import static dev.holdfast.platform.async.Unis.done;
import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.feature.git.protocol.HiddenRefs;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.io.ByteArrayOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A cache of the answers to recent clones, because CI asks for the same clone again and again. It takes at most a sixteenth of the heap
 * from the memory budget, and gives that back when other work needs it. Check that the wanted objects exist before asking the cache: a
 * replica that has an object also has its history, so nothing in the answer can then have been pruned.
 *
 * <p>Pruned bytes must not linger in memory either, so an answer is dropped once the packs that it was made from are gone.
 */
@Singleton
class CloneCache {
    private static final int BLOCK = 256 * 1024;

    private final MemoryBudget memory;
    private final long maxBytes;
    private final Cache<Key, Answer> answers;
    private final Counter hits;
    /** One answer is recorded at a time, so that answers which turn out too long take little memory. */
    private final Semaphore recordingPermit = new Semaphore(1);
    /** Slow clients keep evicted answers in memory, so the answers that are being read have their own limit of {@link #maxBytes}. */
    private long bytesBeingRead;

    @Inject
    CloneCache(MemoryBudget memory, MeterRegistry metrics) {
        this(memory, metrics, Runtime.getRuntime().maxMemory() / 16);
    }

    CloneCache(MemoryBudget memory, MeterRegistry metrics, long maxBytes) {
        this.memory = memory;
        this.maxBytes = maxBytes;
        this.answers = Caffeine.newBuilder()
                .maximumWeight(maxBytes)
                .<Key, Answer>weigher((key, answer) -> (int) Math.min(Integer.MAX_VALUE, 1024 + answer.size))
                .expireAfterWrite(Duration.ofMinutes(5))
                .executor(Runnable::run)
                .<Key, Answer>removalListener((key, answer, cause) -> evict(requireNonNull(answer)))
                .build();
        memory.whenShort(answers::invalidateAll);
        this.hits = metrics.counter("holdfast.git.cached.clones");
    }

    /** All that an answer depends on: the request, and one replica's visible refs, which decide what tags come along. */
    record Key(
            Object refsEdition,
            String defaultBranch,
            @Nullable HiddenRefs hidden,
            boolean version2,
            String requestDigest) {}

    /** The bytes of one answer. Their memory stays claimed until the answer is evicted and has no readers. */
    private final class Answer {
        private final List<byte[]> blocks = new ArrayList<>();
        private final MemoryClaim claim = memory.claim();
        private final BooleanSupplier stillStored;
        private long size;
        private int readers;
        private boolean evicted;

        Answer(BooleanSupplier stillStored) {
            this.stillStored = stillStored;
        }
    }

    /** Writes the cached answer, or else the fresh one. {@code stillStored} tells, without blocking, whether its packs are still there. */
    void answer(Key key, BooleanSupplier stillStored, OutputStream out, DurableFiles.Content fresh) throws IOException {
        Answer cached = answers.getIfPresent(key);
        if (cached != null && beginReading(cached)) {
            replay(cached, out);
        } else if (recordingPermit.tryAcquire()) {
            try (Recorder recorder = new Recorder(out, new Answer(stillStored))) {
                fresh.writeTo(recorder);
                recorder.keepAs(key);
            } finally {
                recordingPermit.release();
            }
        } else {
            fresh.writeTo(out);
        }
    }

    /** Also drops the answers that have expired, which Caffeine by itself does only while the cache is being used. */
    @Scheduled(every = "1s")
    Uni<Void> dropPruned() {
        answers.asMap().values().removeIf(answer -> !answer.stillStored.getAsBoolean());
        answers.cleanUp();
        return done();
    }

    private void replay(Answer answer, OutputStream out) throws IOException {
        try {
            hits.increment();
            for (byte[] block : answer.blocks) {
                out.write(block);
            }
        } finally {
            endReading(answer);
        }
    }

    private synchronized boolean beginReading(Answer answer) {
        if (answer.readers == 0) {
            if (answer.evicted || bytesBeingRead + answer.size > maxBytes) {
                return false;
            }
            bytesBeingRead += answer.size;
        }
        answer.readers++;
        return true;
    }

    private synchronized void endReading(Answer answer) {
        if (--answer.readers == 0) {
            bytesBeingRead -= answer.size;
            if (answer.evicted) {
                answer.claim.close();
            }
        }
    }

    private synchronized void evict(Answer answer) {
        answer.evicted = true;
        if (answer.readers == 0) {
            answer.claim.close();
        }
    }

    /** A stream to the client that also collects an answer. It gives up collecting if the answer is too long, or memory is short. */
    private final class Recorder extends FilterOutputStream {
        private final ByteArrayOutputStream block = new ByteArrayOutputStream();
        private final Answer answer;
        private boolean collecting = true;

        Recorder(OutputStream out, Answer answer) {
            super(out);
            this.answer = answer;
        }

        @Override
        public void write(int b) throws IOException {
            write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            out.write(bytes, offset, length);
            answer.size += length;
            if (!collecting || answer.size > maxBytes / 2 || !answer.claim.takeIfFree(length)) {
                close();
                return;
            }
            block.write(bytes, offset, length);
            if (block.size() >= BLOCK) {
                answer.blocks.add(block.toByteArray());
                block.reset();
            }
        }

        void keepAs(Key key) {
            if (collecting) {
                answer.blocks.add(block.toByteArray());
                collecting = false;
                answers.put(key, answer);
            }
        }

        /** Drops an answer that has not been kept. The client's stream stays open. */
        @Override
        public void close() {
            if (collecting) {
                collecting = false;
                answer.blocks.clear();
                answer.claim.close();
            }
        }
    }
}
