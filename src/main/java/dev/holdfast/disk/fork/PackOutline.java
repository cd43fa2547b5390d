package dev.holdfast.disk.fork;

import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.TypedObjectSet;
import java.util.List;
import java.util.stream.StreamSupport;
import org.eclipse.jgit.lib.ObjectId;

/**
 * All that a walk needs to know of a pack to pass over it. Whatever reaches the roots reaches the whole pack, and the exits besides.
 *
 * <p>An outline is for a walk that reaches a given base pack. It leaves out the base's objects, so it is small. The exception is an exit to
 * the base's tip, since that shows how the base is reached.
 *
 * @param roots the pack's objects that no other object of the pack refers to
 * @param exits the objects outside the pack that its objects refer to
 */
record PackOutline(List<ObjectId> roots, List<Exit> exits) {
    record Exit(ObjectId id, int type) {}

    /** What an outline depends on. So an outline is never out of date, and serves every repository that shares the pack. */
    record Key(ObjectId packChecksum, ObjectId baseTip) {
        static Key of(CheckedIndex pack, ReachedBase base) {
            return new Key(pack.packChecksum(), base.tip());
        }
    }

    /** The {@code links} are what the pack's objects refer to. They may leave out the base's objects, except its tip. */
    static PackOutline of(CheckedIndex index, TypedObjectSet links, ReachedBase base) {
        List<ObjectId> roots = StreamSupport.stream(index.objects().spliterator(), false)
                .filter(id -> !links.contains(id) && !base.contains(id))
                .toList();
        List<Exit> exits = StreamSupport.stream(links.spliterator(), false)
                .filter(link -> base.isTip(link) || (!index.contains(link) && !base.contains(link)))
                .map(link -> new Exit(link.copy(), link.type()))
                .toList();
        return new PackOutline(roots, exits);
    }
}
