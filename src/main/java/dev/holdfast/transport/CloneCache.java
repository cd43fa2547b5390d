package dev.holdfast.transport;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.holdfast.storage.DurableFiles;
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
import java.util.Optional;
import java.util.concurrent.Semaphore;

/**
 * The answers to recent clones, as CI asks for the same one again and again. It takes a sixteenth of the heap, and as much
 * again for forgotten answers that slow clients still read. Ask it only once the wanted objects are known to be there: the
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
    private long bytesBeingRead;

    @Inject
    CloneCache(MeterRegistry metrics) {
        this(metrics, Runtime.getRuntime().maxMemory() / 16);
    }

    CloneCache(MeterRegistry metrics, long maxBytes) {
        this.maxBytes = maxBytes;
        this.answers = Caffeine.newBuilder()
                .maximumWeight(maxBytes)
                .<Key, Answer>weigher((key, answer) -> (int) Math.min(Integer.MAX_VALUE, 1024 + answer.size))
                .expireAfterWrite(Duration.ofMinutes(5))
                .executor(Runnable::run)
                .build();
        this.hits = metrics.counter("holdfast.git.cached.clones");
    }

    /** All that an answer depends on: one replica's visible refs, which bring tags along, and the request. */
    record Key(Object refsEdition, String defaultBranch, boolean version2, String requestDigest) {}

    private static final class Answer {
        private final List<byte[]> blocks;
        private final long size;
        private int readers;

        Answer(List<byte[]> blocks, long size) {
            this.blocks = blocks;
            this.size = size;
        }
    }

    /** Writes the answer that is remembered, or else a new one. */
    void answer(Key key, OutputStream out, DurableFiles.Content fresh) throws IOException {
        if (replay(key, out)) {
            return;
        }
        if (recorder.tryAcquire()) {
            try {
                Recording recording = new Recording(out);
                fresh.writeTo(recording);
                recording.answer().ifPresent(answer -> answers.put(key, answer));
            } finally {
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
        if (bytesBeingRead + more > maxBytes) {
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
    }

    private final class Recording extends FilterOutputStream {
        private final List<byte[]> blocks = new ArrayList<>();
        private final ByteArrayOutputStream block = new ByteArrayOutputStream();
        private long size;

        Recording(OutputStream out) {
            super(out);
        }

        @Override
        public void write(int b) throws IOException {
            write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            out.write(bytes, offset, length);
            size += length;
            if (size > maxBytes / 2) {
                blocks.clear();
                return;
            }
            block.write(bytes, offset, length);
            if (block.size() >= BLOCK) {
                blocks.add(block.toByteArray());
                block.reset();
            }
        }

        /** Empty if it was too long. */
        Optional<Answer> answer() {
            blocks.add(block.toByteArray());
            return size > maxBytes / 2 ? Optional.empty() : Optional.of(new Answer(blocks, size));
        }
    }
}
