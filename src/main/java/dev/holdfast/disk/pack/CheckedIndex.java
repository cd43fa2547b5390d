package dev.holdfast.disk.pack;

import dev.holdfast.disk.Checksums;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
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
 * A pack's index, parsed from bytes whose checksum was right. JGit checks no index, so only this one may say whether an
 * object is there. An entry's <i>place</i> is its number in the order of the pack. Thread-safe.
 */
public final class CheckedIndex implements ObjectIdSet {
    /** The signature, the version and 256 counts come before the names. */
    private static final int NAMES_AT = 8 + 256 * Integer.BYTES;

    private final PackIndex index;
    private final ObjectId checksum;

    /** In the order of the names. JGit gives a CRC by name, which is ambiguous if a pack holds an object twice. */
    private final int[] crcs;

    private volatile @Nullable PackOrder order;

    /** For each place, the entry's offset and the number of its name. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record PackOrder(long[] offsets, int[] names) {}

    private CheckedIndex(PackIndex index, byte[] content) {
        this.index = index;
        this.checksum = ObjectId.fromRaw(content, content.length - Checksums.LENGTH);
        this.crcs = new int[(int) index.getObjectCount()];
        ByteBuffer.wrap(content)
                .position(NAMES_AT + crcs.length * Constants.OBJECT_ID_LENGTH)
                .asIntBuffer()
                .get(crcs);
    }

    /** Empty if the file is damaged, or is of version 1, which has no CRCs to check entries by. */
    public static Optional<CheckedIndex> read(FileChannel file) throws IOException {
        Optional<byte[]> content = Checksums.read(file);
        if (content.isEmpty()) {
            return Optional.empty();
        }
        try {
            PackIndex index = PackIndex.read(new ByteArrayInputStream(content.get()));
            return index.hasCRC32Support() ? Optional.of(new CheckedIndex(index, content.get())) : Optional.empty();
        } catch (IOException notAnIndex) {
            return Optional.empty();
        }
    }

    /** Empty if the file is gone, too. */
    public static Optional<CheckedIndex> read(Path file) throws IOException {
        try (FileChannel opened = FileChannel.open(file)) {
            return read(opened);
        } catch (NoSuchFileException gone) {
            return Optional.empty();
        }
    }

    @Override
    public boolean contains(AnyObjectId id) {
        return index.hasObject(id);
    }

    public int size() {
        return crcs.length;
    }

    /** That of the index file itself. */
    ObjectId checksum() {
        return checksum;
    }

    public ObjectId packChecksum() {
        return ObjectId.fromRaw(index.getChecksum());
    }

    public PackIndex forJGit() {
        return index;
    }

    /** The objects in the order of the pack, which keeps history together. */
    public Iterable<ObjectId> objects() {
        return () -> IntStream.range(0, size()).mapToObj(this::objectAt).iterator();
    }

    /** Negative if the pack has no such object. */
    public int placeOf(AnyObjectId id) {
        long offset = index.findOffset(id);
        return offset < 0 ? -1 : placeAt(offset);
    }

    /** Negative if no entry begins there. */
    int placeAt(long offset) {
        return Arrays.binarySearch(order().offsets, offset);
    }

    public ObjectId objectAt(int place) {
        return index.getObjectId(order().names[place]);
    }

    public long offset(int place) {
        return order().offsets[place];
    }

    /** How many bytes the entry takes, in a pack file of this size. */
    public long length(int place, long packBytes) {
        return (place + 1 < size() ? offset(place + 1) : packBytes - Checksums.LENGTH) - offset(place);
    }

    int crc(int place) {
        return crcs[order().names[place]];
    }

    private PackOrder order() {
        PackOrder known = order;
        if (known == null) {
            long[] byName = LongStream.range(0, size()).map(index::getOffset).toArray();
            known = new PackOrder(byName.clone(), new int[size()]);
            Arrays.sort(known.offsets);
            for (int name = 0; name < byName.length; name++) {
                known.names[Arrays.binarySearch(known.offsets, byName[name])] = name;
            }
            order = known;
        }
        return known;
    }
}
