package dev.holdfast.disk.pack;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdOwnerMap;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;

/** A set of object IDs in insertion order, each with the type that the links to it require. */
public final class TypedObjectSet implements Iterable<TypedObjectSet.Link>, ObjectIdSet {
    private final ObjectIdOwnerMap<Link> links = new ObjectIdOwnerMap<>();
    private final List<Link> inOrder = new ArrayList<>();

    /** An object and its type. */
    public static final class Link extends ObjectIdOwnerMap.Entry {
        private final int type;

        Link(AnyObjectId id, int type) {
            super(id);
            this.type = type;
        }

        public int type() {
            return type;
        }
    }

    /** Collects all that the roots reach, stopping at the {@code known} objects. Fails if a reachable object is missing. */
    public static TypedObjectSet closure(ObjectReader reader, Iterable<? extends AnyObjectId> roots, ObjectIdSet known)
            throws IOException {
        return new TypedObjectSet().extend(reader, roots, known);
    }

    /** Like {@link #closure}, but adds to this set, and returns it. */
    public TypedObjectSet extend(ObjectReader reader, Iterable<? extends AnyObjectId> roots, ObjectIdSet known)
            throws IOException {
        return extend(reader, roots, known, object -> (id, type) -> {});
    }

    /** The same, and shows each object's links to a visitor, once they are in this set or known. */
    public TypedObjectSet extend(
            ObjectReader reader,
            Iterable<? extends AnyObjectId> roots,
            ObjectIdSet known,
            Function<Link, ObjectLinks.Visitor> visitorFor)
            throws IOException {
        Deque<Link> unread = new ArrayDeque<>();
        ObjectLinks.Visitor discover = (id, type) -> {
            if (!contains(id) && !known.contains(id)) {
                unread.push(add(id, type));
            }
        };
        for (AnyObjectId root : roots) {
            if (!contains(root) && !known.contains(root)) {
                discover.visit(root, reader.open(root).getType());
            }
            while (!unread.isEmpty()) {
                Link link = unread.pop();
                if (link.type != Constants.OBJ_BLOB) {
                    byte[] content = reader.open(link, link.type).getCachedBytes(Integer.MAX_VALUE);
                    ObjectLinks.Visitor visitor = visitorFor.apply(link);
                    ObjectLinks.visit(link.type, content, (id, type) -> {
                        discover.visit(id, type);
                        visitor.visit(id, type);
                    });
                } else if (!reader.has(link)) {
                    throw new MissingObjectException(link, Constants.OBJ_BLOB);
                }
            }
        }
        return this;
    }

    /** Collects the objects of these packs that are not in {@code except}. */
    public static TypedObjectSet inPacks(ObjectReader reader, List<StoredPack> packs, ObjectIdSet except)
            throws IOException {
        TypedObjectSet objects = new TypedObjectSet();
        for (StoredPack pack : packs) {
            for (ObjectId id : pack.requireIndex().objects()) {
                if (!objects.contains(id) && !except.contains(id)) {
                    objects.add(id, reader.open(id).getType());
                }
            }
        }
        return objects;
    }

    /** Fails if the object is already here with another type. */
    public Link add(AnyObjectId id, int type) throws IncorrectObjectTypeException {
        Link link = links.get(id);
        if (link == null) {
            link = new Link(id, type);
            links.add(link);
            inOrder.add(link);
        } else if (link.type != type) {
            throw new IncorrectObjectTypeException(link, type);
        }
        return link;
    }

    public Link get(AnyObjectId id) {
        return Objects.requireNonNull(links.get(id));
    }

    @Override
    public boolean contains(AnyObjectId id) {
        return links.contains(id);
    }

    @Override
    public Iterator<Link> iterator() {
        return inOrder.iterator();
    }

    public boolean has(AnyObjectId id, int type) {
        Link link = links.get(id);
        return link != null && link.type == type;
    }

    public boolean isEmpty() {
        return links.isEmpty();
    }

    public int size() {
        return links.size();
    }
}
