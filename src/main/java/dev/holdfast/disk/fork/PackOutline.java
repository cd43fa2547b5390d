package dev.holdfast.disk.fork;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.disk.pack.TypedObjectSet;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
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
    /** An entry in the set of links, and one among the roots or the exits. */
    private static final int BYTES_PER_OBJECT = 128;

    record Exit(ObjectId id, int type) {}

    /** Reads and checks the whole pack. */
    static PackOutline of(StoredPack pack, ReachedBase base, MemoryClaim memory) throws IOException {
        CheckedIndex index = pack.requireIndex();
        memory.take((long) BYTES_PER_OBJECT * index.size());
        TypedObjectSet links = new TypedObjectSet();
        pack.verify(links);
        Optional<Damage> damage = pack.damage();
        if (damage.isPresent()) {
            throw damage.get();
        }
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
