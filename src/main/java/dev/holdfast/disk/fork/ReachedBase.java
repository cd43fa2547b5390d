package dev.holdfast.disk.fork;

import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.replica.BasePack;
import java.io.IOException;
import java.util.Optional;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;

/**
 * The base pack that a walk takes to be reached, if any. A base is exactly its tip's history, which was proved when it was written. So a
 * walk that meets the tip has reached all of the base, and need read none of it.
 *
 * @param tip the zero ID if there is no base
 */
record ReachedBase(Optional<StoredPack> pack, ObjectIdSet objects, ObjectId tip) {
    static final ReachedBase NONE = new ReachedBase(Optional.empty(), id -> false, ObjectId.zeroId());

    static ReachedBase of(StoredPack base) throws IOException {
        CheckedIndex index = base.requireIndex();
        return new ReachedBase(Optional.of(base), index, BasePack.tip(index));
    }

    boolean contains(AnyObjectId id) {
        return objects.contains(id);
    }

    boolean isTip(AnyObjectId id) {
        return AnyObjectId.isEqual(tip, id);
    }
}
