package dev.holdfast.packing;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collection;
import java.util.zip.ZipException;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/** Which objects refer to which, read as it is asked for. It fails at a link to what is missing or of another type. */
final class Graph {
    private static final byte UNKNOWN = 0;

    private final Inventory inventory;
    private final RecentNames names;
    private final ObjectReader reader;
    private final byte[] types;
    /** Commits are asked for more than once, and have few links. */
    private final int[] @Nullable [] linksOfCommits;

    private final IntStack found = new IntStack();

    Graph(Inventory inventory, ObjectReader reader) {
        this.inventory = inventory;
        this.names = new RecentNames(inventory);
        this.reader = reader;
        this.types = new byte[inventory.size()];
        this.linksOfCommits = new int[inventory.size()][];
    }

    int[] objects(Collection<? extends AnyObjectId> ids) throws MissingObjectException {
        for (AnyObjectId id : ids) {
            found.push(object(id));
        }
        return found.drain();
    }

    /** The number of every object is below it. */
    int bound() {
        return types.length;
    }

    /** JGit trusts the sizes in a stored entry, and fails in these ways where they are damaged. */
    ObjectLoader open(int object) throws IOException {
        try {
            return reader.open(inventory.name(object));
        } catch (IllegalArgumentException | IndexOutOfBoundsException | NegativeArraySizeException e) {
            throw damaged(object, e);
        }
    }

    /** It is found without rebuilding the object. */
    long size(int object) throws IOException {
        return reader.getObjectSize(inventory.name(object), ObjectReader.OBJ_ANY);
    }

    /** Fails unless this type and content hash to the object's ID. */
    void requireTrue(int object, int type, ObjectLoader loader) throws IOException {
        try (ObjectInserter hashing = new ObjectInserter.Formatter();
                InputStream content = loader.openStream()) {
            if (!hashing.idFor(type, loader.getSize(), content).equals(inventory.name(object))) {
                throw new CorruptObjectException(inventory.name(object), "its content is not what its ID says");
            }
        } catch (ZipException | EOFException e) {
            throw damaged(object, e);
        }
    }

    /** It is known once the object's links have been read, or those of one that refers to it. */
    int type(int object) {
        return types[object];
    }

    /** Those of a commit are its tree, and then its parents. */
    int[] links(int object) throws IOException {
        int[] links = linksOfCommits[object];
        if (links != null) {
            return links;
        }
        if (types[object] != Constants.OBJ_BLOB) {
            read(object);
        }
        links = found.drain();
        if (types[object] == Constants.OBJ_COMMIT) {
            linksOfCommits[object] = links;
        }
        return links;
    }

    private void read(int object) throws IOException {
        ObjectLoader loader = open(object);
        expect(object, loader.getType());
        if (loader.getType() == Constants.OBJ_BLOB) {
            // A root that passes for a file may be a commit with one bit flipped, and would lose its history.
            requireTrue(object, Constants.OBJ_BLOB, loader);
        } else {
            References.visit(
                    loader.getType(),
                    loader.getCachedBytes(Integer.MAX_VALUE),
                    (id, type) -> found.push(expect(object(id), type)));
        }
    }

    private int object(AnyObjectId id) throws MissingObjectException {
        int object = names.find(id);
        if (object == Inventory.NONE) {
            throw new MissingObjectException(id.copy(), "object");
        }
        return object;
    }

    private CorruptObjectException damaged(int object, Exception cause) {
        return new CorruptObjectException("Object " + inventory.name(object).name() + " is damaged", cause);
    }

    private int expect(int object, int type) throws IncorrectObjectTypeException {
        if (types[object] != UNKNOWN && types[object] != type) {
            throw new IncorrectObjectTypeException(inventory.name(object), type);
        }
        types[object] = (byte) type;
        return object;
    }
}
