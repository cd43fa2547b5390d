package dev.holdfast.disk.pack;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.DurableFiles;
import dev.holdfast.disk.ParsedFiles;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.jspecify.annotations.Nullable;

/**
 * A pack index whose checksum was verified when it was read. JGit verifies no index, so only this class may say whether a pack has an
 * object. An entry's <i>place</i> is its number in the order of the pack file, counted from 0. Thread-safe.
 */
public final class CheckedIndex implements ObjectIdSet {
    /** In the index file, the object IDs follow the signature, the version and a fan-out table of 256 counts. */
    private static final int IDS_OFFSET = 8 + 256 * Integer.BYTES;

    /** In the pack file, the first entry follows the signature, the version and the count. */
    private static final int FIRST_OFFSET = 12;

    private static final ParsedFiles<CheckedIndex> IN_MEMORY = new ParsedFiles<>();

    private final PackIndex index;
    private final ObjectId checksum;

    /** Each entry's CRC, in the order of the IDs. JGit looks a CRC up by ID, which is ambiguous if a pack holds an object twice. */
    private final int[] crcs;

    private volatile @Nullable PackOrder order;
    private volatile @Nullable ObjectId first;

    /** For each place, the entry's offset in the pack, the position of its ID in the index, and its CRC. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record PackOrder(long[] offsets, int[] idPositions, int[] crcs) {}

    private CheckedIndex(PackIndex index, byte[] content) {
        this.index = index;
        this.checksum = ObjectId.fromRaw(content, content.length - Checksums.LENGTH);
        this.crcs = new int[(int) index.getObjectCount()];
        ByteBuffer.wrap(content)
                .position(IDS_OFFSET + crcs.length * Constants.OBJECT_ID_LENGTH)
                .asIntBuffer()
                .get(crcs);
    }

    /** Closes the file. Returns empty if it is absent or damaged, or has version 1, which lacks the CRCs for checking entries. */
    public static Optional<CheckedIndex> read(Optional<FileChannel> file) throws IOException {
        return IN_MEMORY.read(file, ObjectId.zeroId(), CheckedIndex::parse);
    }

    public static Optional<CheckedIndex> read(Path file) throws IOException {
        return read(DurableFiles.openIfThere(file));
    }

    @Override
    public boolean contains(AnyObjectId id) {
        return index.hasObject(id);
    }

    public int size() {
        return crcs.length;
    }

    /** The checksum of the index file itself. */
    ObjectId checksum() {
        return checksum;
    }

    public ObjectId packChecksum() {
        return ObjectId.fromRaw(index.getChecksum());
    }

    public PackIndex forJGit() {
        return index;
    }

    /** The objects in the order of the pack file, in which related history lies close together. */
    public Iterable<ObjectId> objects() {
        return () -> IntStream.range(0, size()).mapToObj(this::objectAt).iterator();
    }

    /** The object's place, or a negative number if the pack lacks the object. */
    public int placeOf(AnyObjectId id) {
        long offset = index.findOffset(id);
        return offset < 0 ? -1 : placeAt(offset);
    }

    /** The place of the entry that begins at this offset, or a negative number if none does. */
    int placeAt(long offset) {
        return Arrays.binarySearch(order().offsets, offset);
    }

    /** The object at place 0. Unlike {@link #objectAt}, this does not have all entries sorted, which takes long in a large pack. */
    public ObjectId first() {
        ObjectId known = first;
        if (known == null) {
            int earliest = IntStream.range(0, size())
                    .filter(position -> index.getOffset(position) == FIRST_OFFSET)
                    .findFirst()
                    .orElseThrow();
            known = index.getObjectId(earliest);
            first = known;
        }
        return known;
    }

    public ObjectId objectAt(int place) {
        return index.getObjectId(order().idPositions[place]);
    }

    public long offset(int place) {
        return order().offsets[place];
    }

    /** The entry's length in bytes, given the size of the whole pack file. */
    public long length(int place, long packBytes) {
        return (place + 1 < size() ? offset(place + 1) : packBytes - Checksums.LENGTH) - offset(place);
    }

    int crc(int place) {
        return order().crcs[place];
    }

    private static Optional<CheckedIndex> parse(byte[] content) {
        try {
            PackIndex index = PackIndex.read(new ByteArrayInputStream(content));
            return index.hasCRC32Support() ? Optional.of(new CheckedIndex(index, content)) : Optional.empty();
        } catch (IOException notAnIndex) {
            return Optional.empty();
        }
    }

    private PackOrder order() {
        PackOrder known = order;
        if (known == null) {
            long[] offsetsById =
                    LongStream.range(0, size()).map(index::getOffset).toArray();
            known = new PackOrder(offsetsById.clone(), new int[size()], new int[size()]);
            Arrays.sort(known.offsets);
            for (int i = 0; i < offsetsById.length; i++) {
                int place = Arrays.binarySearch(known.offsets, offsetsById[i]);
                known.idPositions[place] = i;
                known.crcs[place] = crcs[i];
            }
            order = known;
        }
        return known;
    }
}
