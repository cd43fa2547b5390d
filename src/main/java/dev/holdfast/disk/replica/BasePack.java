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

/** Decides whether a housekeeping run leaves the {@linkplain PackKind#BASE base} as it is. */
public final class BasePack {
    /**
     * The base is written anew once the default branch has grown by more than one part in so many, in objects or in bytes. An
     * object outside the base cannot be a delta on one inside, so this also bounds the space that the split wastes.
     */
    private static final int GROWTH_SHARE = 8;

    private BasePack() {}

    /** The commit whose history a base holds. JGit writes it first. */
    static ObjectId tip(CheckedIndex base) {
        return base.objectAt(0);
    }

    /** The base, if its tip is still in the default branch's history and that has grown little since. */
    public static Optional<StoredPack> staying(ObjectStore store, Optional<ObjectId> defaultTip) throws IOException {
        Optional<StoredPack> base = store.packs().base();
        // Only its bitmaps prove that a base is self-contained.
        if (base.isEmpty() || defaultTip.isEmpty() || !store.history().recheck()) {
            return Optional.empty();
        }
        CheckedIndex index = base.get().requireIndex();
        ObjectId tip = tip(index);
        AtomicBoolean reachesTip = new AtomicBoolean();
        int allowed = index.size() / GROWTH_SHARE;
        TypedObjectSet growth = new TypedObjectSet();
        try (ObjectReader reader = store.unmeteredReader()) {
            TypedObjectSet.extend(growth, reader, List.of(defaultTip.get()), id -> {
                reachesTip.compareAndSet(false, tip.equals(id));
                // Once the answer is clear, the walk goes no further.
                return growth.size() > allowed || index.contains(id);
            });
        }
        if (!reachesTip.get() || growth.size() > allowed) {
            return Optional.empty();
        }
        // A thin push brings its deltas' bases along. Without those, the deltas take as much space as they did.
        List<StoredPack> others = store.packs().all().stream()
                .filter(pack -> !pack.equals(base.get()))
                .toList();
        long bytes = growth.isEmpty() ? 0 : storedBytes(others, id -> growth.contains(id) || index.contains(id));
        return base.filter(pack -> bytes <= pack.bytes() / GROWTH_SHARE);
    }

    /** The space that some objects take in these packs, each by its smallest copy. */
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
