package dev.holdfast.disk.fork;

import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.replica.BasePack;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;

/**
 * The base pack that a walk takes to be reached, if any. A base is exactly its tip's history, which was proved when it was written. So a
 * walk that meets the tip has reached all of the base, and need read none of it.
 *
 * @param tip the zero ID if there is no base
 */
record ReachedBase(ObjectIdSet objects, ObjectId tip) {
    static final ReachedBase NONE = new ReachedBase(id -> false, ObjectId.zeroId());

    static ReachedBase of(CheckedIndex base) {
        return new ReachedBase(base, BasePack.tip(base));
    }

    boolean exists() {
        return !isTip(ObjectId.zeroId());
    }

    boolean contains(AnyObjectId id) {
        return objects.contains(id);
    }

    boolean isTip(AnyObjectId id) {
        return AnyObjectId.isEqual(tip, id);
    }
}
