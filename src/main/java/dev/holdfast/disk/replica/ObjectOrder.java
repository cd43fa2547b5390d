package dev.holdfast.disk.replica;

import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.ObjectLinks;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.util.IntList;

/**
 * The objects of a copy, each listed after all that it refers to. Wherever the list is cut, the objects before the cut have their
 * complete history.
 *
 * <p>JGit's walks keep some hundred bytes for each object. This walk keeps one {@code int}, which holds the object's type and its
 * <i>number</i>: its position in the packs' indexes, which are in memory anyway. It reads only an object's links, so it also passes
 * objects that JGit cannot parse. Unlike JGit, it reads the whole history of what the receiver has. Not thread-safe.
 */
final class ObjectOrder {
    /** An entry has the type less one in its two lowest bits, then this flag, and then the number. The flag marks a visit's end. */
    private static final int LEAVING = 4;

    private static final int NUMBER_SHIFT = 3;
    private static final int MAX_NUMBERS = 1 << (Integer.SIZE - NUMBER_SHIFT);

    /** An {@code int} in a list that is being copied into a larger one. */
    private static final int BYTES_PER_ENTRY = 12;

    private final List<CheckedIndex> indexes;
    private final MemoryClaim memory;
    private final BitSet entered = new BitSet();
    private final IntList listed = new IntList();
    private final IntList stack = new IntList();
    private int depth;

    private ObjectOrder(List<CheckedIndex> indexes, MemoryClaim memory) {
        this.indexes = indexes;
        this.memory = memory;
    }

    /** Lists what the {@code wants} reach and the {@code haves} do not. The memory stays claimed until the store's work ends. */
    static ObjectOrder of(ObjectStore store, Collection<ObjectId> wants, Collection<ObjectId> haves)
            throws IOException {
        List<CheckedIndex> indexes = store.readableIndexes();
        if (indexes.stream().mapToLong(CheckedIndex::size).sum() > MAX_NUMBERS) {
            throw ErrorCode.TOO_LARGE.because("A repository of over " + MAX_NUMBERS + " objects cannot be copied.");
        }
        ObjectOrder order = new ObjectOrder(indexes, store.memory());
        try (ObjectReader reader = store.unmeteredReader()) {
            order.walk(reader, haves, false);
            order.walk(reader, wants, true);
        }
        return order;
    }

    /** Gives the memory back early. The list must not be used afterwards. */
    void discard() {
        memory.giveBack((long) BYTES_PER_ENTRY * (listed.size() + stack.size()));
    }

    int size() {
        return listed.size();
    }

    ObjectId id(int place) {
        return idOf(listed.get(place));
    }

    int type(int place) {
        return typeOf(listed.get(place));
    }

    /** A depth-first walk, which lists an object as it leaves it. */
    private void walk(ObjectReader reader, Collection<ObjectId> roots, boolean list) throws IOException {
        for (ObjectId root : roots) {
            discover(root, reader.open(root).getType());
            while (depth > 0) {
                int entry = stack.get(--depth);
                if ((entry & LEAVING) != 0) {
                    memory.take(BYTES_PER_ENTRY);
                    listed.add(entry);
                } else if (!entered.get(entry >>> NUMBER_SHIFT)) {
                    enter(reader, entry, list);
                }
            }
        }
    }

    private void enter(ObjectReader reader, int entry, boolean list) throws IOException {
        entered.set(entry >>> NUMBER_SHIFT);
        if (list) {
            push(entry | LEAVING);
        }
        int type = typeOf(entry);
        if (type != Constants.OBJ_BLOB) {
            ObjectLinks.visit(type, reader.open(idOf(entry), type).getCachedBytes(Integer.MAX_VALUE), this::discover);
        }
    }

    private void discover(AnyObjectId id, int type) throws MissingObjectException {
        int number = numberOf(id, type);
        if (!entered.get(number)) {
            push(number << NUMBER_SHIFT | (type - 1));
        }
    }

    private void push(int entry) {
        if (depth == stack.size()) {
            memory.take(BYTES_PER_ENTRY);
        }
        stack.set(depth++, entry);
    }

    private int numberOf(AnyObjectId id, int type) throws MissingObjectException {
        int before = 0;
        for (CheckedIndex index : indexes) {
            int position = index.forJGit().findPosition(id);
            if (position >= 0) {
                return before + position;
            }
            before += index.size();
        }
        throw new MissingObjectException(id.copy(), type);
    }

    private ObjectId idOf(int entry) {
        int position = entry >>> NUMBER_SHIFT;
        int pack = 0;
        while (position >= indexes.get(pack).size()) {
            position -= indexes.get(pack++).size();
        }
        return indexes.get(pack).forJGit().getObjectId(position);
    }

    private static int typeOf(int entry) {
        return (entry & (LEAVING - 1)) + 1;
    }
}
