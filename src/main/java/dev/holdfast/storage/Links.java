package dev.holdfast.storage;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.Objects;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.MutableObjectId;
import org.eclipse.jgit.lib.ObjectIdOwnerMap;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;
import org.eclipse.jgit.util.MutableInteger;
import org.eclipse.jgit.util.RawParseUtils;

/** A set of objects with the type that each must have, gathered from what other objects refer to. */
final class Links implements Iterable<Links.Link>, ObjectIdSet {
    private static final byte[] PARENT = Constants.encodeASCII("parent ");
    private static final int HEX = Constants.OBJECT_ID_STRING_LENGTH;

    private final ObjectIdOwnerMap<Link> links = new ObjectIdOwnerMap<>();

    /** An object and its type. */
    static final class Link extends ObjectIdOwnerMap.Entry {
        private final int type;

        Link(AnyObjectId id, int type) {
            super(id);
            this.type = type;
        }

        int type() {
            return type;
        }
    }

    /** Takes each object that another refers to. */
    @FunctionalInterface
    interface Visitor {
        void visit(AnyObjectId id, int type) throws IOException;
    }

    /** Everything that the roots reach, short of {@code known} and what lies behind it. Fails if any of it is missing. */
    static Links closure(ObjectReader reader, Iterable<? extends AnyObjectId> roots, ObjectIdSet known)
            throws IOException {
        Links found = new Links();
        extend(found, reader, roots, known);
        return found;
    }

    /** As {@link #closure}, adding to an earlier one. */
    static void extend(Links found, ObjectReader reader, Iterable<? extends AnyObjectId> roots, ObjectIdSet known)
            throws IOException {
        Deque<Link> unread = new ArrayDeque<>();
        Visitor discover = (id, type) -> {
            if (!found.contains(id) && !known.contains(id)) {
                unread.push(found.add(id, type));
            }
        };
        for (AnyObjectId root : roots) {
            if (!found.contains(root) && !known.contains(root)) {
                discover.visit(root, reader.open(root).getType());
            }
            while (!unread.isEmpty()) {
                Link link = unread.pop();
                if (link.type != Constants.OBJ_BLOB) {
                    visit(link.type, reader.open(link, link.type).getCachedBytes(Integer.MAX_VALUE), discover);
                } else if (!reader.has(link)) {
                    throw new MissingObjectException(link, Constants.OBJ_BLOB);
                }
            }
        }
    }

    /** Visits what an object refers to. A submodule's commit belongs to another repository, and is left out. */
    static void visit(int type, byte[] raw, Visitor visitor) throws IOException {
        MutableObjectId id = new MutableObjectId();
        if (type == Constants.OBJ_COMMIT) {
            id.fromString(raw, "tree ".length());
            visitor.visit(id, Constants.OBJ_TREE);
            for (int line = "tree ".length() + HEX + 1;
                    RawParseUtils.match(raw, line, PARENT) >= 0;
                    line += PARENT.length + HEX + 1) {
                id.fromString(raw, line + PARENT.length);
                visitor.visit(id, Constants.OBJ_COMMIT);
            }
        } else if (type == Constants.OBJ_TAG) {
            id.fromString(raw, "object ".length());
            int typeName = "object ".length() + HEX + 1 + "type ".length();
            MutableInteger position = new MutableInteger();
            position.value = typeName;
            visitor.visit(id, Constants.decodeTypeString(id, raw, (byte) '\n', position));
        } else if (type == Constants.OBJ_TREE) {
            CanonicalTreeParser entries = new CanonicalTreeParser();
            for (entries.reset(raw); !entries.eof(); entries.next(1)) {
                if (!FileMode.GITLINK.equals(entries.getEntryRawMode())) {
                    entries.getEntryObjectId(id);
                    visitor.visit(
                            id,
                            FileMode.TREE.equals(entries.getEntryRawMode()) ? Constants.OBJ_TREE : Constants.OBJ_BLOB);
                }
            }
        }
    }

    /** Fails if the object is already here with another type. */
    Link add(AnyObjectId id, int type) throws IncorrectObjectTypeException {
        Link link = links.get(id);
        if (link == null) {
            link = new Link(id, type);
            links.add(link);
        } else if (link.type != type) {
            throw new IncorrectObjectTypeException(link, type);
        }
        return link;
    }

    Link get(AnyObjectId id) {
        return Objects.requireNonNull(links.get(id));
    }

    @Override
    public boolean contains(AnyObjectId id) {
        return links.contains(id);
    }

    @Override
    public Iterator<Link> iterator() {
        return links.iterator();
    }

    boolean has(AnyObjectId id, int type) {
        Link link = links.get(id);
        return link != null && link.type == type;
    }

    boolean isEmpty() {
        return links.isEmpty();
    }

    int size() {
        return links.size();
    }
}
