package dev.holdfast.disk.pack;

import dev.holdfast.disk.Checksums;
import dev.holdfast.platform.http.Streams;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import java.util.zip.InflaterInputStream;
import org.eclipse.jgit.internal.storage.pack.BinaryDelta;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/**
 * An open pack file, whose entries are checked against the CRCs in its index. A CRC is much cheaper than an object's hash, and shows which
 * entries of a damaged pack are still good. An entry is identified by its {@linkplain CheckedIndex place}. Not thread-safe.
 */
public final class PackEntries implements Closeable {
    private static final int BUFFER = 512 * 1024;

    /** An entry's header has a type and a size in up to ten bytes, and then the base's offset or ID. */
    private static final int MAX_HEADER = 10 + Constants.OBJECT_ID_LENGTH;

    /** A delta begins with the sizes of its base and its result, in up to ten bytes each. */
    private static final int DELTA_SIZES = 20;

    private final FileChannel file;
    private final CheckedIndex index;
    private final long bytes;
    private final BitSet buildable = new BitSet();

    /**
     * An entry's header. Its values mean nothing unless the entry is {@linkplain #intact intact}.
     *
     * @param size the inflated size of the data that follows
     * @param length the header's own length in bytes
     * @param base the place of a delta's base
     */
    public record Header(int type, long size, int length, int base) {
        public boolean isDelta() {
            return type == Constants.OBJ_OFS_DELTA || type == Constants.OBJ_REF_DELTA;
        }
    }

    /** Takes over the file, and closes it on {@link #close}. */
    PackEntries(FileChannel file, CheckedIndex index) throws IOException {
        this.file = file;
        this.index = index;
        this.bytes = file.size();
    }

    /** Opens a pack that has just been written, and is not yet installed. */
    public static PackEntries ofNew(Path pack) throws IOException {
        CheckedIndex index = CheckedIndex.read(PackFiles.part(pack, PackFiles.INDEX))
                .orElseThrow(() -> new IOException("a new index cannot be read back"));
        return new PackEntries(FileChannel.open(PackFiles.part(pack, PackFiles.PACK)), index);
    }

    public CheckedIndex index() {
        return index;
    }

    /** Whether the pack's header and trailer agree with its index. If they do not, JGit reads nothing from the pack. */
    boolean hasRightEnds() throws IOException {
        return PackFormat.isHeader(read(0, PackFormat.HEADER_BYTES), index.size())
                && Checksums.trailer(file).equals(index.packChecksum());
    }

    boolean intact(int place) throws IOException {
        return intactLength(place) >= 0;
    }

    /** Whether the object can be built: its entry is intact, and so is every base in its chain of deltas. */
    public boolean intactWithBases(int place) throws IOException {
        List<Integer> chain = new ArrayList<>();
        for (int next = place; next < 0 || !buildable.get(next); ) {
            // A chain with more entries than the pack has must be a cycle.
            if (next < 0 || chain.size() == index.size() || !intact(next)) {
                return false;
            }
            chain.add(next);
            Header header = header(next);
            if (!header.isDelta()) {
                break;
            }
            next = header.base();
        }
        chain.forEach(buildable::set);
        return true;
    }

    public Header header(int place) throws IOException {
        ByteBuffer raw = read(index.offset(place), MAX_HEADER);
        int next = raw.get();
        int type = (next >> 4) & 7;
        long size = next & 15;
        for (int shift = 4; next < 0; shift += 7) {
            next = raw.get();
            size |= (long) (next & 127) << shift;
        }
        int base = -1;
        if (type == Constants.OBJ_OFS_DELTA) {
            long distance = -1;
            do {
                next = raw.get();
                distance = ((distance + 1) << 7) | (next & 127);
            } while (next < 0);
            base = index.placeAt(index.offset(place) - distance);
        } else if (type == Constants.OBJ_REF_DELTA) {
            byte[] id = new byte[Constants.OBJECT_ID_LENGTH];
            raw.get(id);
            base = index.placeOf(ObjectId.fromRaw(id));
        }
        return new Header(type, size, raw.position(), base);
    }

    /** The size of the object that an intact entry holds or builds. */
    long objectSize(int place) throws IOException {
        Header header = header(place);
        if (!header.isDelta()) {
            return header.size();
        }
        try (InputStream delta = inflate(place)) {
            return BinaryDelta.getResultSize(delta.readNBytes(DELTA_SIZES));
        }
    }

    /** The entry's data, unchecked. Closing the stream closes this pack file. */
    public InputStream inflate(int place) throws IOException {
        file.position(index.offset(place) + header(place).length());
        return new InflaterInputStream(new BufferedInputStream(Channels.newInputStream(file)));
    }

    /** Copies an intact entry's compressed data, without its header. */
    public void copyData(int place, OutputStream out) throws IOException {
        int skipped = header(place).length();
        copy(index.offset(place) + skipped, intactLength(place) - skipped, out);
    }

    /**
     * Copies all entries verbatim, and returns whether all were intact. The copy stops before a damaged entry, because a client that
     * received one would hang up, and the damage would go unreported.
     */
    public boolean copyAll(OutputStream out) throws IOException {
        byte[] buffer = new byte[(int) Math.min(BUFFER, bytes)];
        for (int place = 0; place < index.size(); ) {
            int copied = index.length(place, bytes) > BUFFER ? copyLarge(place, out) : copySmall(place, buffer, out);
            if (copied == 0) {
                return false;
            }
            place += copied;
        }
        return true;
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    /** Copies as many intact entries as fit in the buffer, and returns their number. */
    private int copySmall(int first, byte[] buffer, OutputStream out) throws IOException {
        int read = file.read(ByteBuffer.wrap(buffer), index.offset(first));
        CRC32 crc = new CRC32();
        int checked = 0;
        int place = first;
        for (; place < index.size(); place++) {
            long length = index.length(place, bytes);
            if (length <= 0 || checked + length > read) {
                break;
            }
            crc.reset();
            crc.update(buffer, checked, (int) length);
            if ((int) crc.getValue() != index.crc(place)) {
                break;
            }
            checked += (int) length;
        }
        out.write(buffer, 0, checked);
        return place - first;
    }

    private int copyLarge(int place, OutputStream out) throws IOException {
        if (!intact(place)) {
            return 0;
        }
        CRC32 crc = new CRC32();
        copy(index.offset(place), index.length(place, bytes), new CheckedOutputStream(out, crc));
        return (int) crc.getValue() == index.crc(place) ? 1 : 0;
    }

    /** The entry's length, or -1 if it is damaged. If the file has lost part of its trailer, the last entry may reach to the file's end. */
    private long intactLength(int place) throws IOException {
        long length = Math.max(0, index.length(place, bytes));
        long longest = place + 1 < index.size() ? length : bytes - index.offset(place);
        CRC32 crc = new CRC32();
        OutputStream summed = new CheckedOutputStream(OutputStream.nullOutputStream(), crc);
        copy(index.offset(place), length, summed);
        for (; (int) crc.getValue() != index.crc(place); length++) {
            if (length >= longest) {
                return -1;
            }
            copy(index.offset(place) + length, 1, summed);
        }
        return length;
    }

    /** Copies a range of the file, or as much of the range as exists. */
    private void copy(long start, long length, OutputStream out) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate((int) Math.min(Streams.CHUNK, length));
        for (long done = 0; done < length; done += buffer.position()) {
            buffer.clear().limit((int) Math.min(buffer.capacity(), length - done));
            if (file.read(buffer, start + done) < 0) {
                return;
            }
            out.write(buffer.array(), 0, buffer.position());
        }
    }

    /** Reads a range of the file. Bytes past the file's end read as zero. */
    private ByteBuffer read(long start, int length) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(length);
        file.read(buffer, start);
        return buffer.clear();
    }
}
