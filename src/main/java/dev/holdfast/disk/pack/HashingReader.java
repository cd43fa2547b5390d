package dev.holdfast.disk.pack;

import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import org.eclipse.jgit.errors.IncorrectObjectTypeException;
import org.eclipse.jgit.errors.StoredObjectRepresentationNotAvailableException;
import org.eclipse.jgit.internal.storage.file.ObjectDirectory;
import org.eclipse.jgit.internal.storage.pack.CachedPack;
import org.eclipse.jgit.internal.storage.pack.ObjectReuseAsIs;
import org.eclipse.jgit.internal.storage.pack.ObjectToPack;
import org.eclipse.jgit.internal.storage.pack.PackOutputStream;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.AbbreviatedObjectId;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.BitmapIndex;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.ProgressMonitor;

/**
 * An object reader that hands out no unchecked byte. An opened object is hashed and compared with its ID. An entry that a {@link
 * PackWriter} copies verbatim is checked against its CRC, even if the writer does not ask for that. Not thread-safe.
 */
public class HashingReader extends ObjectReader implements ObjectReuseAsIs {
    /** When JGit cannot copy an object, it looks for another copy and finds the same one. Without a limit it would loop for ever. */
    private static final int COPY_TRIES = 3;

    private final MessageDigest digest = Constants.newMessageDigest();
    private final ObjectDirectory database;
    private final ObjectReader unchecked;
    private final ObjectReuseAsIs reuse;
    private AnyObjectId failing = ObjectId.zeroId();
    private int failures;

    public HashingReader(ObjectDirectory database) {
        this.database = database;
        this.unchecked = database.newReader();
        this.reuse = (ObjectReuseAsIs) unchecked;
    }

    @Override
    public ObjectReader newReader() {
        return new HashingReader(database);
    }

    @Override
    public ObjectLoader open(AnyObjectId id, int type) throws IOException {
        ObjectLoader object = load(id);
        if (type != OBJ_ANY && object.getType() != type) {
            throw new IncorrectObjectTypeException(id.copy(), type);
        }
        return object;
    }

    /** Opens an object and checks its hash. A large object is checked later, as it streams. */
    public ObjectLoader load(AnyObjectId id) throws IOException {
        ObjectLoader object = unchecked.open(id);
        if (object.isLarge()) {
            ObjectId large = id.copy();
            return new LargeObject(large, object.getType(), object.getSize(), () -> stream(large, object));
        }
        LargeObject.beginHash(digest, object.getType(), object.getSize());
        LargeObject.requireHash(id, digest.digest(object.getCachedBytes()));
        return object;
    }

    /** An object's ID, by the JDK's SHA-1. That is much quicker than JGit's, which also looks for collisions. */
    public static ObjectId idOf(MessageDigest digest, int type, byte[] content) {
        LargeObject.beginHash(digest, type, content.length);
        return ObjectId.fromRaw(digest.digest(content));
    }

    /** The unchecked content of a large object. */
    protected InputStream stream(ObjectId id, ObjectLoader large) throws IOException {
        return large.openStream();
    }

    /** Called before the last try at copying an object. */
    protected void beforeLastCopy(AnyObjectId id) throws IOException {}

    @Override
    public boolean has(AnyObjectId id) throws IOException {
        return unchecked.has(id);
    }

    /** Not checked, because the answer only decides which files a partial clone leaves out. */
    @Override
    public boolean isNotLargerThan(AnyObjectId id, int type, long size) throws IOException {
        return unchecked.isNotLargerThan(id, type, size);
    }

    @Override
    public Collection<ObjectId> resolve(AbbreviatedObjectId id) throws IOException {
        return unchecked.resolve(id);
    }

    @Override
    public Set<ObjectId> getShallowCommits() {
        return Set.of();
    }

    @Override
    public void copyObjectAsIs(PackOutputStream out, ObjectToPack object, boolean validate)
            throws IOException, StoredObjectRepresentationNotAvailableException {
        try {
            reuse.copyObjectAsIs(out, object, true);
        } catch (StoredObjectRepresentationNotAvailableException e) {
            failures = AnyObjectId.isEqual(object, failing) ? failures + 1 : 1;
            failing = object;
            if (failures >= COPY_TRIES) {
                throw e.getCause() instanceof IOException cause ? cause : new IOException(e);
            }
            if (failures == COPY_TRIES - 1) {
                beforeLastCopy(object);
            }
            throw e;
        }
    }

    @Override
    public ObjectToPack newObjectToPack(AnyObjectId id, int type) {
        return reuse.newObjectToPack(id, type);
    }

    @Override
    public void selectObjectRepresentation(PackWriter writer, ProgressMonitor monitor, Iterable<ObjectToPack> objects)
            throws IOException {
        reuse.selectObjectRepresentation(writer, monitor, objects);
    }

    @Override
    public void writeObjects(PackOutputStream out, List<ObjectToPack> objects) throws IOException {
        reuse.writeObjects(out, objects);
    }

    /** Offers no cached pack, because JGit would copy it unchecked. */
    @Override
    public Collection<CachedPack> getCachedPacksAndUpdate(BitmapIndex.BitmapBuilder needed) {
        return List.of();
    }

    @Override
    public void copyPackAsIs(PackOutputStream out, CachedPack pack) throws IOException {
        throw new IllegalArgumentException("No pack was offered");
    }

    @Override
    public void close() {
        unchecked.close();
    }
}
