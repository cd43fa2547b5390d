package dev.holdfast.disk.replica;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.Disk;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.ParsedFiles;
import dev.holdfast.disk.pack.CheckedIndex;
import dev.holdfast.disk.pack.PackEntries;
import dev.holdfast.disk.pack.PackFiles;
import dev.holdfast.disk.pack.StoredPack;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.eclipse.jgit.internal.storage.file.BitmapIndexImpl;
import org.eclipse.jgit.internal.storage.file.PackBitmapIndex;
import org.eclipse.jgit.internal.storage.file.PackBitmapIndexBuilder;
import org.eclipse.jgit.internal.storage.file.PackBitmapIndexWriterV1;
import org.eclipse.jgit.internal.storage.file.PackReverseIndex;
import org.eclipse.jgit.internal.storage.file.PackReverseIndexFactory;
import org.eclipse.jgit.internal.storage.pack.CachedPack;
import org.eclipse.jgit.internal.storage.pack.ObjectToPack;
import org.eclipse.jgit.internal.storage.pack.PackBitmapCalculator;
import org.eclipse.jgit.internal.storage.pack.StoredObjectRepresentation;
import org.eclipse.jgit.lib.BitmapIndex;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/**
 * A pack's reachability bitmaps, parsed from a file whose checksum was right. As a {@link CachedPack}, an instance also stands for the
 * whole pack, which a {@link PackWriter} copies unchanged when a client needs all of it. Thread-safe.
 */
public final class Bitmaps extends CachedPack {
    private static final ParsedFiles<PackBitmapIndex> IN_MEMORY = new ParsedFiles<>();

    private final StoredPack pack;
    private final CheckedIndex index;
    private final PackBitmapIndex bitmaps;

    private Bitmaps(StoredPack pack, CheckedIndex index, PackBitmapIndex bitmaps) {
        this.pack = pack;
        this.index = index;
        this.bitmaps = bitmaps;
    }

    /** Returns empty if the bitmap file is damaged or gone, or belongs to another pack. */
    static Optional<Bitmaps> read(StoredPack pack, CheckedIndex index) throws IOException {
        return parse(pack.open(PackFiles.BITMAP), index).map(bitmaps -> new Bitmaps(pack, index, bitmaps));
    }

    /** Writes a base pack's bitmaps. The walk that computes them also proves that the pack is exactly its tip's history. */
    public static void write(PackEntries base, ObjectReader reader, Path file, Disk disk) throws IOException {
        CheckedIndex index = base.index();
        ObjectId tip = BasePack.tip(index);
        List<ObjectToPack> objects = typedObjects(base);
        int commits = (int) objects.stream()
                .filter(object -> object.getType() == Constants.OBJ_COMMIT)
                .count();
        PackBitmapIndexBuilder builder = new PackBitmapIndexBuilder(objects);
        new PackBitmapCalculator(JGitSetup.packing())
                .calculate(reader, NullProgressMonitor.INSTANCE, commits, Set.of(tip), Set.of(), builder);
        byte[] packChecksum = index.forJGit().getChecksum();
        disk.write(file, out -> new PackBitmapIndexWriterV1(out).write(builder, packChecksum));

        Optional<PackBitmapIndex> parsed = parse(DurableFiles.openIfThere(file), index);
        if (parsed.isEmpty() || !reachesExactlyAll(tip, parsed.get())) {
            throw new IOException("a base pack is not exactly the history of " + tip.name());
        }
    }

    /** Whether a bitmap file is there and intact, and belongs to the pack with this checksum. Closes the file. */
    public static boolean isGood(Optional<FileChannel> file, ObjectId packChecksum) throws IOException {
        return Checksums.read(file)
                .filter(content -> belongsTo(content, packChecksum))
                .isPresent();
    }

    public StoredPack pack() {
        return pack;
    }

    /** Returns an index for use by a single walk. */
    public BitmapIndex newIndex() {
        return new BitmapIndexImpl(bitmaps);
    }

    /** If {@code needed} contains every object of the pack, removes those objects from it and returns true. */
    boolean removeWholePack(BitmapIndex.BitmapBuilder needed) {
        return needed.removeAllOrNone(bitmaps);
    }

    @Override
    public long getObjectCount() {
        return index.size();
    }

    @Override
    public boolean hasObject(ObjectToPack object, StoredObjectRepresentation stored) {
        return index.contains(object);
    }

    private static Optional<PackBitmapIndex> parse(Optional<FileChannel> file, CheckedIndex index) throws IOException {
        return IN_MEMORY.read(file, index.packChecksum(), content -> {
            if (!belongsTo(content, index.packChecksum())) {
                return Optional.empty();
            }
            PackReverseIndex reverse = PackReverseIndexFactory.computeFromIndex(index.forJGit());
            return Optional.of(PackBitmapIndex.read(new ByteArrayInputStream(content), index.forJGit(), reverse));
        });
    }

    private static boolean belongsTo(byte[] content, ObjectId packChecksum) {
        // The pack's checksum follows the signature, the version, the options and a count.
        int packChecksumAt = 12;
        return content.length > packChecksumAt + Checksums.LENGTH
                && packChecksum.compareTo(content, packChecksumAt) == 0;
    }

    private static boolean reachesExactlyAll(ObjectId tip, PackBitmapIndex bitmaps) {
        BitmapIndex all = new BitmapIndexImpl(bitmaps);
        BitmapIndex.BitmapBuilder reached = all.newBitmapBuilder().or(all.getBitmap(tip));
        return reached.removeAllOrNone(bitmaps) && reached.cardinality() == 0;
    }

    /** Lists the pack's objects in the order of their IDs. A delta has its base's type, and JGit writes the base first. */
    private static List<ObjectToPack> typedObjects(PackEntries base) throws IOException {
        CheckedIndex index = base.index();
        List<ObjectToPack> objects = new ArrayList<>(index.size());
        for (int place = 0; place < index.size(); place++) {
            PackEntries.Header header = base.header(place);
            int type = header.isDelta() ? objects.get(header.base()).getType() : header.type();
            ObjectToPack object = new ObjectToPack(index.objectAt(place), type);
            object.setOffset(index.offset(place));
            objects.add(object);
        }
        objects.sort(null);
        return objects;
    }
}
