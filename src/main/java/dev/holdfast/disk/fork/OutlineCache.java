package dev.holdfast.disk.fork;

import java.lang.ref.SoftReference;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** The {@link PackOutline}s that this node has used last, kept until the heap runs short. Thread-safe. */
final class OutlineCache {
    private static final int MAX_OUTLINES = 1024;

    private final Map<PackOutline.Key, SoftReference<PackOutline>> outlines = new LinkedHashMap<>(16, 0.75f, true);

    synchronized Optional<PackOutline> find(PackOutline.Key key) {
        return Optional.ofNullable(outlines.get(key)).map(SoftReference::get);
    }

    synchronized void add(PackOutline.Key key, PackOutline outline) {
        outlines.put(key, new SoftReference<>(outline));
        if (outlines.size() > MAX_OUTLINES) {
            outlines.remove(outlines.keySet().iterator().next());
        }
    }
}
