package dev.holdfast.disk.fork;

import dev.holdfast.disk.pack.CheckedIndex;
import java.lang.ref.SoftReference;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.lib.ObjectId;

/**
 * The {@link PackOutline}s that this node has used last, kept until the heap runs short. They are known by the pack's checksum. So an
 * outline is never out of date, and serves every repository that shares the pack. Thread-safe.
 */
final class OutlineCache {
    private static final int MAX_OUTLINES = 1024;

    private final Map<Key, SoftReference<PackOutline>> outlines = new LinkedHashMap<>(16, 0.75f, true);

    private record Key(ObjectId packChecksum, ObjectId baseTip) {
        static Key of(CheckedIndex pack, ReachedBase base) {
            return new Key(pack.packChecksum(), base.tip());
        }
    }

    synchronized Optional<PackOutline> find(CheckedIndex pack, ReachedBase base) {
        return Optional.ofNullable(outlines.get(Key.of(pack, base))).map(SoftReference::get);
    }

    synchronized void add(CheckedIndex pack, ReachedBase base, PackOutline outline) {
        outlines.put(Key.of(pack, base), new SoftReference<>(outline));
        if (outlines.size() > MAX_OUTLINES) {
            outlines.remove(outlines.keySet().iterator().next());
        }
    }
}
