package dev.holdfast.storage;

import dev.holdfast.packing.References;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;

/** Finds the objects whose history is not all there, in time linear in the links between them. */
final class IncompleteObjects {
    private final Map<ObjectId, List<ObjectId>> referrers = new HashMap<>();
    private final Deque<ObjectId> unread = new ArrayDeque<>();
    private final Deque<ObjectId> faulty = new ArrayDeque<>();
    private final ObjectReader reader;
    private final ObjectIdSet whole;

    private IncompleteObjects(ObjectReader reader, ObjectIdSet whole) {
        this.reader = reader;
        this.whole = whole;
    }

    /** Those of the {@code objects} that cannot be read, or reach one that cannot. What is known to be {@code whole} is not read again. */
    static Set<ObjectId> among(Set<ObjectId> objects, ObjectReader reader, ObjectIdSet whole) {
        IncompleteObjects search = new IncompleteObjects(reader, whole);
        objects.forEach(search::discover);
        while (!search.unread.isEmpty()) {
            search.read(search.unread.pop());
        }
        Set<ObjectId> incomplete = new HashSet<>();
        while (!search.faulty.isEmpty()) {
            ObjectId object = search.faulty.pop();
            if (incomplete.add(object)) {
                search.faulty.addAll(search.discover(object));
            }
        }
        incomplete.retainAll(objects);
        return incomplete;
    }

    /** Gives the objects that refer to it. */
    private List<ObjectId> discover(ObjectId object) {
        return referrers.computeIfAbsent(object, first -> {
            unread.push(first);
            return new ArrayList<>(1);
        });
    }

    private void read(ObjectId object) {
        try {
            int type = reader.open(object).getType();
            if (type != Constants.OBJ_BLOB) {
                References.visit(type, reader.open(object).getCachedBytes(Integer.MAX_VALUE), (link, linkType) -> {
                    if (!whole.contains(link)) {
                        reader.getObjectSize(link, linkType);
                        discover(link.copy()).add(object);
                    }
                });
            }
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException unreadable) {
            faulty.push(object);
        }
    }
}
