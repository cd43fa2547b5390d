package dev.holdfast.transport;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.holdfast.storage.DurableFiles;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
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
 * The answers to recent clones, as CI asks for the same one again and again. It takes a sixteenth of the heap. Ask it only
 * once the wanted objects are known to be there: the store is closed, so nothing in the answer can then have been pruned.
 */
@Singleton
class CloneCache {

    private static final int BLOCK = 256 * 1024;

    private final long maxBytes = Runtime.getRuntime().maxMemory() / 16;
    private final Cache<Key, List<byte[]>> answers = Caffeine.newBuilder()
            .maximumWeight(maxBytes)
            .<Key, List<byte[]>>weigher((key, blocks) -> (int) Math.min(
                    Integer.MAX_VALUE,
                    1024 + blocks.stream().mapToLong(block -> block.length).sum()))
            .expireAfterWrite(Duration.ofMinutes(5))
            .executor(Runnable::run)
            .build();

    /** One answer is recorded at a time, so those that turn out too long take little memory. */
    private final Semaphore recorder = new Semaphore(1);

    private final Counter hits;

    CloneCache(MeterRegistry metrics) {
        this.hits = metrics.counter("holdfast.git.cached.clones");
    }

    /** All that an answer depends on: one replica's visible refs, which bring tags along, and the request. */
    record Key(Object refsEdition, String defaultBranch, boolean version2, String requestDigest) {}

    /** Writes the answer that is remembered, or else a new one. */
    void answer(Key key, OutputStream out, DurableFiles.Content fresh) throws IOException {
        List<byte[]> known = answers.getIfPresent(key);
        if (known != null) {
            hits.increment();
            for (byte[] block : known) {
                out.write(block);
            }
        } else if (recorder.tryAcquire()) {
            try {
                Recording recording = new Recording(out);
                fresh.writeTo(recording);
                recording.blocks().ifPresent(blocks -> answers.put(key, blocks));
            } finally {
                recorder.release();
            }
        } else {
            fresh.writeTo(out);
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
        Optional<List<byte[]>> blocks() {
            blocks.add(block.toByteArray());
            return size > maxBytes / 2 ? Optional.empty() : Optional.of(blocks);
        }
    }
}
