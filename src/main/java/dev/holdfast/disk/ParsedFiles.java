package dev.holdfast.disk;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.channels.FileChannel;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.function.IOFunction;
import org.eclipse.jgit.lib.ObjectId;
import org.jspecify.annotations.Nullable;

/**
 * The parsed forms of one kind of file that some replica has in memory, known by the files' checksums. Forks have the same index, bitmaps
 * and commit graph, and fifty copies of those would fill the heap. Each caller's own file is still hashed, so its damage is noticed. A
 * parsed form is kept only as long as a replica refers to it, and must be safe for many threads. Thread-safe.
 */
public final class ParsedFiles<T> {
    /** A smaller file, such as the index of a push, is simply parsed. */
    private static final long LEAST_BYTES = 64 << 10;

    private final Map<Key, Slot<T>> slots = new HashMap<>();

    private record Key(ObjectId checksum, ObjectId context) {}

    /** Its monitor is held while the file is parsed, so that replicas which need it at the same moment parse it once. */
    private static final class Slot<T> {
        private volatile WeakReference<@Nullable T> parsed = new WeakReference<>(null);

        /** Guarded by the monitor of the {@link ParsedFiles}. */
        private int users;
    }

    /**
     * Parses and closes a file that ends in its own checksum. Returns empty if it is absent or damaged, or if the parser does.
     *
     * @param context identifies whatever else the parser's result depends on, such as the pack that the file must belong to
     */
    public Optional<T> read(Optional<FileChannel> opened, ObjectId context, IOFunction<byte[], Optional<T>> parser)
            throws IOException {
        try (FileChannel file = opened.orElse(null)) {
            if (file == null || file.size() < LEAST_BYTES) {
                return parse(opened, parser);
            }
            Slot<T> slot = enter(new Key(Checksums.trailer(file), context));
            try {
                T known;
                synchronized (slot) {
                    known = slot.parsed.get();
                    if (known == null) {
                        Optional<T> parsed = parse(opened, parser);
                        slot.parsed = new WeakReference<>(parsed.orElse(null));
                        return parsed;
                    }
                }
                return Checksums.intact(file) ? Optional.of(known) : Optional.empty();
            } finally {
                leave(slot);
            }
        }
    }

    private Optional<T> parse(Optional<FileChannel> file, IOFunction<byte[], Optional<T>> parser) throws IOException {
        Optional<byte[]> content = Checksums.read(file);
        return content.isPresent() ? parser.apply(content.get()) : Optional.empty();
    }

    private synchronized Slot<T> enter(Key key) {
        slots.values().removeIf(slot -> slot.users == 0 && slot.parsed.get() == null);
        Slot<T> slot = slots.computeIfAbsent(key, unused -> new Slot<>());
        slot.users++;
        return slot;
    }

    private synchronized void leave(Slot<T> slot) {
        slot.users--;
    }
}
