package dev.holdfast.disk.replica;

import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackKind;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;

/** The rule for when housekeeping keeps a {@linkplain PackKind#BASE base pack} that no other replica shares. */
public final class BasePack {
    /**
     * The base is rewritten once the default branch has grown by more than an eighth of it, in objects or in bytes. An object outside the
     * base cannot be a delta on an object inside, so this limit also bounds the space that the split wastes.
     */
    private static final int MAX_GROWTH_DIVISOR = 8;

    private BasePack() {}

    /** The commit whose history a base pack holds. JGit writes that commit first. */
    public static ObjectId tip(CheckedIndex base) {
        return base.first();
    }

    /** Returns the base pack if its tip is still in the default branch's history, and the branch has grown little since. */
    public static Optional<StoredPack> reusable(ObjectStore store, Optional<ObjectId> defaultTip) throws IOException {
        Optional<StoredPack> base = store.packs().base();
        // Only good bitmaps prove that a base pack is self-contained.
        if (base.isEmpty() || defaultTip.isEmpty() || !store.history().recheck()) {
            return Optional.empty();
        }
        CheckedIndex index = base.get().requireIndex();
        ObjectId tip = tip(index);
        AtomicBoolean reachesTip = new AtomicBoolean();
        int allowed = index.size() / MAX_GROWTH_DIVISOR;
        TypedObjectSet growth = new TypedObjectSet();
        try (ObjectReader reader = store.unmeteredReader()) {
            growth.extend(reader, List.of(defaultTip.get()), id -> {
                reachesTip.compareAndSet(false, tip.equals(id));
                // Once the answer is clear, the walk goes no further.
                return growth.size() > allowed || index.contains(id);
            });
        }
        if (!reachesTip.get() || growth.size() > allowed) {
            return Optional.empty();
        }
        // A thin push is stored with copies of its deltas' bases. Copies of objects in the base count as growth too,
        // since the deltas would take as much space without them.
        List<StoredPack> others = store.packs().all().stream()
                .filter(pack -> !pack.equals(base.get()))
                .toList();
        long bytes = growth.isEmpty() ? 0 : storedBytes(others, id -> growth.contains(id) || index.contains(id));
        return base.filter(pack -> bytes <= pack.bytes() / MAX_GROWTH_DIVISOR);
    }

    /** The space that the given objects take in these packs. Each object counts once, with its smallest copy. */
    public static long storedBytes(List<StoredPack> packs, ObjectIdSet objects) throws IOException {
        Map<ObjectId, Long> smallest = new HashMap<>();
        for (StoredPack pack : packs) {
            CheckedIndex index = pack.requireIndex();
            long packBytes = pack.bytes();
            for (int place = 0; place < index.size(); place++) {
                ObjectId id = index.objectAt(place);
                if (objects.contains(id)) {
                    smallest.merge(id, index.length(place, packBytes), Math::min);
                }
            }
        }
        return smallest.values().stream().mapToLong(Long::longValue).sum();
    }
}
