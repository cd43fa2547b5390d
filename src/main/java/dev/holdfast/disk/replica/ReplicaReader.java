package dev.holdfast.disk.replica;

import static org.apache.commons.io.function.IOConsumer.forEach;

import dev.holdfast.disk.Damage;
import dev.holdfast.disk.pack.HashingReader;
import dev.holdfast.disk.pack.PackEntries;
import dev.holdfast.disk.pack.PackSet;
import dev.holdfast.disk.pack.RetiredPacks;
import dev.holdfast.disk.pack.StoredPack;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.errors.LargeObjectException;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.internal.storage.pack.CachedPack;
import org.eclipse.jgit.internal.storage.pack.ObjectToPack;
import org.eclipse.jgit.internal.storage.pack.PackOutputStream;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.BitmapIndex;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.lib.ProgressMonitor;
import org.jspecify.annotations.Nullable;

/**
 * A reader of an open replica. JGit calls an object missing whatever kept it from loading, so this reader finds the true reason in the
 * checked indexes and their CRCs. It fails with {@link MissingObjectException} only if no pack lists the object, and with {@link Damage}
 * only if a pack is damaged. It can still read packs that housekeeping has removed since the read began. Not thread-safe.
 */
public class ReplicaReader extends HashingReader {
    private final ObjectStore store;
    private final PackSet packs;
    private final RetiredPacks.View retired;
    private final Map<RetiredPacks.Batch, HashingReader> retiredReaders = new HashMap<>();
    private @Nullable Bitmaps bitmaps;
    private boolean indexesChecked;

    ReplicaReader(ObjectStore store, RetiredPacks.View retired) {
        super(store.packs().database());
        this.store = store;
        this.packs = store.packs();
        this.retired = retired;
    }

    @Override
    public ObjectReader newReader() {
        return new ReplicaReader(store, retired);
    }

    @Override
    public boolean has(AnyObjectId id) throws IOException {
        return packs.holds(id) || !packsWith(id).isEmpty();
    }

    @Override
    public ObjectLoader load(AnyObjectId id) throws IOException {
        checkIndexes();
        try {
            ObjectLoader object = super.load(id);
            // A large object is hashed only when it is streamed, but a caller may use just its type and size.
            if (object.isLarge() && object.getSize() != getObjectSize(id, OBJ_ANY)) {
                throw new CorruptObjectException(id, "its size is wrong");
            }
            return object;
        } catch (IOException | RuntimeException | OutOfMemoryError failure) {
            requireIntact(id);
            if (failure instanceof OutOfMemoryError || failure instanceof LargeObjectException) {
                throw failure;
            }
            return loadAgain(id);
        }
    }

    @Override
    public long getObjectSize(AnyObjectId id, int type) throws IOException {
        return requirePacksWith(id).get(0).sizeOf(id);
    }

    /** JGit's own answer is quicker, but fails if housekeeping has moved the pack that JGit looked in last. */
    @Override
    public boolean isNotLargerThan(AnyObjectId id, int type, long size) throws IOException {
        checkIndexes();
        try {
            return super.isNotLargerThan(id, type, size);
        } catch (IOException | RuntimeException e) {
            return getObjectSize(id, type) <= size;
        }
    }

    /** JGit's own stream would break when housekeeping moves the pack. */
    @Override
    protected InputStream stream(ObjectId id, ObjectLoader large) throws IOException {
        for (StoredPack pack : requirePacksWith(id)) {
            PackEntries entries = pack.entries();
            int place = entries.index().placeOf(id);
            if (!entries.header(place).isDelta()) {
                return entries.inflate(place);
            }
            entries.close();
        }
        return loadAgain(id).openStream();
    }

    /** JGit reads each entry's header here, and a damaged header makes it fail in many different ways. */
    @Override
    public void selectObjectRepresentation(PackWriter writer, ProgressMonitor monitor, Iterable<ObjectToPack> objects)
            throws IOException {
        // JGit looks for stored copies only among the packs that it has found already.
        packs.database().getPacks();
        for (ObjectToPack object : objects) {
            try {
                super.selectObjectRepresentation(writer, monitor, List.of(object));
            } catch (Problem unrelatedToPack) {
                throw unrelatedToPack;
            } catch (IOException | RuntimeException failure) {
                beforeLastCopy(object);
                super.selectObjectRepresentation(writer, monitor, List.of(object));
            }
        }
    }

    @Override
    protected void beforeLastCopy(AnyObjectId id) throws IOException {
        requireIntact(id);
        restartJGit();
    }

    @Override
    public @Nullable BitmapIndex getBitmapIndex() throws IOException {
        bitmaps = store.history().bitmaps().orElse(null);
        return bitmaps == null ? null : bitmaps.newIndex();
    }

    /** Offers the base pack whole if the client needs all of it, so that a clone gets that pack as it lies on disk. */
    @Override
    public Collection<CachedPack> getCachedPacksAndUpdate(BitmapIndex.BitmapBuilder needed) {
        return bitmaps != null && bitmaps.removeWholePack(needed) ? List.of(bitmaps) : List.of();
    }

    @Override
    public void copyPackAsIs(PackOutputStream out, CachedPack pack) throws IOException {
        StoredPack whole = ((Bitmaps) pack).pack();
        try (PackEntries entries = whole.entries()) {
            if (!entries.copyAll(out)) {
                throw whole.damaged("has a damaged entry");
            }
        }
    }

    @Override
    public void close() {
        super.close();
        retiredReaders.values().forEach(HashingReader::close);
    }

    /** Whether the object is a delta, which has to be built in memory however large it is. */
    final boolean isStoredAsDelta(AnyObjectId id) throws IOException {
        for (StoredPack pack : requirePacksWith(id)) {
            try (PackEntries entries = pack.entries()) {
                if (entries.header(entries.index().placeOf(id)).isDelta()) {
                    return true;
                }
            }
        }
        return false;
    }

    /** JGit must not load an index before Holdfast has checked it. */
    private void checkIndexes() throws IOException {
        if (!indexesChecked) {
            packs.loadIndexes();
            indexesChecked = true;
        }
    }

    /** The second attempt at loading an object, once all its stored copies are known to be intact. */
    private ObjectLoader loadAgain(AnyObjectId id) throws IOException {
        try {
            for (RetiredPacks.Batch batch : packs.holds(id) ? List.<RetiredPacks.Batch>of() : retired.batches()) {
                if (!filterByObject(batch.packs(), id).isEmpty()) {
                    return retiredReaders
                            .computeIfAbsent(batch, unused -> new HashingReader(batch.database()))
                            .load(id);
                }
            }
            restartJGit();
            return super.load(id);
        } catch (CorruptObjectException wrongHash) {
            // The CRC matches, so the entry was already wrong when it was indexed.
            throw requirePacksWith(id).get(0).damagedAt(id);
        } catch (IOException e) {
            requirePacksWith(id);
            throw Cause.UNAVAILABLE.because("Repository " + store.id() + " could not load " + id.name()
                    + ", whose pack is sound. The node may lack memory or open files. Try again shortly.");
        }
    }

    /** Makes JGit reopen the packs. It may have loaded an index that was damaged after the check, or dropped a pack over another object. */
    private void restartJGit() throws IOException {
        forEach(packs.all(), StoredPack::recheck);
        packs.loadIndexes();
        packs.database().close();
        packs.database().getPacks();
    }

    private void requireIntact(AnyObjectId id) throws IOException {
        forEach(requirePacksWith(id), pack -> pack.requireIntact(id));
    }

    private List<StoredPack> requirePacksWith(AnyObjectId id) throws IOException {
        List<StoredPack> holders = packsWith(id);
        if (holders.isEmpty()) {
            throw new MissingObjectException(id.copy(), "object");
        }
        return holders;
    }

    private List<StoredPack> packsWith(AnyObjectId id) throws IOException {
        List<StoredPack> holders = filterByObject(packs.all(), id);
        if (holders.isEmpty()) {
            store.changes().awaitIfAside(id);
            holders = filterByObject(packs.all(), id);
            for (RetiredPacks.Batch batch : retired.batches()) {
                holders.addAll(filterByObject(batch.packs(), id));
            }
        }
        return holders;
    }

    private static List<StoredPack> filterByObject(List<StoredPack> among, AnyObjectId id) throws IOException {
        List<StoredPack> listing = new ArrayList<>(1);
        for (StoredPack pack : among) {
            if (PackSet.lists(pack, id)) {
                listing.add(pack);
            }
        }
        return listing;
    }
}
