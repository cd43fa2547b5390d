package dev.holdfast.storage;

import java.io.IOException;
import java.util.Collection;
import java.util.List;
import org.eclipse.jgit.errors.StoredObjectRepresentationNotAvailableException;
import org.eclipse.jgit.internal.storage.pack.CachedPack;
import org.eclipse.jgit.internal.storage.pack.ObjectReuseAsIs;
import org.eclipse.jgit.internal.storage.pack.ObjectToPack;
import org.eclipse.jgit.internal.storage.pack.PackOutputStream;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.BitmapIndex;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.ProgressMonitor;
import org.eclipse.jgit.storage.pack.PackConfig;

/**
 * The reader for a {@link PackWriter} that checks what it copies. When a stored object cannot be copied, JGit looks for
 * another copy, finds the same damaged one, and so goes on for ever. This gives up and says why. Not thread-safe.
 */
final class PackingReader extends ObjectReader.Filter implements ObjectReuseAsIs {
    /** A pack that housekeeping has just replaced fails once. */
    private static final int TRIES = 3;

    private final ObjectReader reader;
    private final ObjectReuseAsIs stored;
    private AnyObjectId failing = ObjectId.zeroId();
    private int failures;

    private PackingReader(ObjectReader reader) {
        this.reader = reader;
        this.stored = (ObjectReuseAsIs) reader;
    }

    static PackWriter writer(PackConfig config, ObjectReader reader) {
        return new PackWriter(config, new PackingReader(reader));
    }

    @Override
    protected ObjectReader delegate() {
        return reader;
    }

    @Override
    public void copyObjectAsIs(PackOutputStream out, ObjectToPack object, boolean validate)
            throws IOException, StoredObjectRepresentationNotAvailableException {
        try {
            stored.copyObjectAsIs(out, object, validate);
        } catch (StoredObjectRepresentationNotAvailableException e) {
            failures = AnyObjectId.isEqual(object, failing) ? failures + 1 : 1;
            failing = object;
            if (failures >= TRIES) {
                throw e.getCause() instanceof IOException cause ? cause : new IOException(e);
            }
            throw e;
        }
    }

    @Override
    public ObjectToPack newObjectToPack(AnyObjectId id, int type) {
        return stored.newObjectToPack(id, type);
    }

    @Override
    public void selectObjectRepresentation(PackWriter writer, ProgressMonitor monitor, Iterable<ObjectToPack> objects)
            throws IOException {
        stored.selectObjectRepresentation(writer, monitor, objects);
    }

    @Override
    public void writeObjects(PackOutputStream out, List<ObjectToPack> objects) throws IOException {
        stored.writeObjects(out, objects);
    }

    @Override
    public void copyPackAsIs(PackOutputStream out, CachedPack pack) throws IOException {
        stored.copyPackAsIs(out, pack);
    }

    @Override
    public Collection<CachedPack> getCachedPacksAndUpdate(BitmapIndex.BitmapBuilder needed) throws IOException {
        return stored.getCachedPacksAndUpdate(needed);
    }
}
