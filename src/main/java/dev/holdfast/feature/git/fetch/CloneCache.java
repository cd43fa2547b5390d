package dev.holdfast.feature.git.fetch;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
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

/**
 * The answers to recent clones, as CI asks for the same one again and again. It keeps a sixteenth of the heap at most, out of the memory
 * budget, and gives way to all other work. Ask it only once the wanted objects are known to be there: the
 * store is closed, so nothing in the answer can then have been pruned.
 */
@Singleton
class CloneCache {

    private static final int BLOCK = 256 * 1024;

    private final long maxBytes;
    private final Cache<Key, Answer> answers;

    /** One answer is recorded at a time, so those that turn out too long take little memory. */
    private final Semaphore recorder = new Semaphore(1);

    private final Counter hits;
    /** Slow clients may hold as much again as the cache does, in answers that it has forgotten. */
    private long bytesBeingRead;

    private final MemoryBudget memory;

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
                .<Key, Answer>removalListener(
                        (key, answer, cause) -> requireNonNull(answer).release())
                .build();
        memory.whenShort(answers::invalidateAll);
        this.hits = metrics.counter("holdfast.git.cached.clones");
    }

    /** All that an answer depends on: one replica's visible refs, which bring tags along, and the request. */
    record Key(Object refsEdition, String defaultBranch, boolean version2, String requestDigest) {}

    /** Its memory is claimed until the cache has forgotten it and its last reader has ended. */
    private static final class Answer {
        private final List<byte[]> blocks = new ArrayList<>();
        private final MemoryClaim memory;
        private long size;
        private int readers;
        private int holders = 1;

        Answer(MemoryClaim memory) {
            this.memory = memory;
        }

        synchronized boolean retain() {
            return holders > 0 && ++holders > 1;
        }

        synchronized void release() {
            if (--holders == 0) {
                memory.close();
            }
        }
    }

    /** Writes the answer that is remembered, or else a new one. */
    void answer(Key key, OutputStream out, DurableFiles.Content fresh) throws IOException {
        if (replay(key, out)) {
            return;
        }
        if (recorder.tryAcquire()) {
            Answer answer = new Answer(memory.claim());
            try {
                Recording recording = new Recording(out, answer);
                fresh.writeTo(recording);
                if (recording.finish() && answer.retain()) {
                    answers.put(key, answer);
                }
            } finally {
                answer.release();
                recorder.release();
            }
        } else {
            fresh.writeTo(out);
        }
    }

    private boolean replay(Key key, OutputStream out) throws IOException {
        Answer known = answers.getIfPresent(key);
        if (known == null || !beginReading(known)) {
            return false;
        }
        try {
            hits.increment();
            for (byte[] block : known.blocks) {
                out.write(block);
            }
            return true;
        } finally {
            endReading(known);
        }
    }

    private synchronized boolean beginReading(Answer answer) {
        long more = answer.readers == 0 ? answer.size : 0;
        if (bytesBeingRead + more > maxBytes || !answer.retain()) {
            return false;
        }
        bytesBeingRead += more;
        answer.readers++;
        return true;
    }

    private synchronized void endReading(Answer answer) {
        if (--answer.readers == 0) {
            bytesBeingRead -= answer.size;
        }
        answer.release();
    }

    private final class Recording extends FilterOutputStream {
        private final ByteArrayOutputStream block = new ByteArrayOutputStream();
        private final Answer answer;
        private boolean abandoned;

        Recording(OutputStream out, Answer answer) {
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
            if (abandoned) {
                return;
            }
            answer.size += length;
            abandoned = answer.size > maxBytes / 2 || !answer.memory.takeIfFree(length);
            if (abandoned) {
                answer.blocks.clear();
                answer.memory.close();
                return;
            }
            block.write(bytes, offset, length);
            if (block.size() >= BLOCK) {
                endBlock();
            }
        }

        /** False if the answer was too long to be kept. */
        boolean finish() {
            endBlock();
            return !abandoned;
        }

        private void endBlock() {
            answer.blocks.add(block.toByteArray());
            block.reset();
        }
    }
}
