package dev.holdfast.packing;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.zip.CRC32;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/** Reads the entries of one pack as they are stored, still compressed. It is quick if they are asked for in order. */
final class EntryReader implements Closeable {
    private static final int WINDOW = 64 * 1024;
    /** Longer than any header that JGit reads, even with its size padded. */
    private static final int AHEAD = 64;

    private final ByteBuffer window = ByteBuffer.allocate(WINDOW).limit(0);
    private final Inventory inventory;
    private final Inventory.Pack pack;
    private final FileChannel file;
    private long windowStart;

    /**
     * The start of an entry.
     *
     * @param size that of the data, inflated
     * @param base a delta's, if the inventory has it
     * @param length the bytes before the data
     */
    record Header(int type, long size, int base, int length) {
        boolean isDelta() {
            return type >= Constants.OBJ_OFS_DELTA;
        }
    }

    EntryReader(Inventory inventory, Inventory.Pack pack) throws IOException {
        this.inventory = inventory;
        this.pack = pack;
        this.file = FileChannel.open(pack.file());
    }

    /** It may be damaged: only {@link #copyData} checks. */
    Header header(int entry) throws IOException {
        long offset = inventory.offset(entry);
        int start = seek(offset);
        try {
            int next = window.get();
            int type = (next >> 4) & 7;
            long size = next & 15;
            for (int shift = 4; next < 0; shift += 7) {
                next = window.get();
                size |= (long) (next & 127) << shift;
            }
            int base = switch (type) {
                case Constants.OBJ_OFS_DELTA -> inventory.find(pack, offset - readDistance());
                case Constants.OBJ_REF_DELTA -> inventory.find(readId());
                default -> Inventory.NONE;
            };
            return new Header(type, size, base, window.position() - start);
        } catch (BufferUnderflowException e) {
            throw damaged(entry);
        }
    }

    /** Fails at the end if the entry, with its header, has not the CRC that the index gives. */
    void copyData(int entry, Header header, OutputStream out) throws IOException {
        long end = entry + 1 < pack.end() ? inventory.offset(entry + 1) : file.size() - Constants.OBJECT_ID_LENGTH;
        CRC32 crc = new CRC32();
        int skip = header.length();
        long offset = inventory.offset(entry);
        do {
            int start = seek(offset);
            int length = (int) Math.min(window.remaining(), end - offset);
            if (length <= skip) {
                throw damaged(entry);
            }
            crc.update(window.array(), start, length);
            out.write(window.array(), start + skip, length - skip);
            offset += length;
            skip = 0;
        } while (offset < end);
        if (pack.hasCrcs() && (int) crc.getValue() != inventory.crc(entry)) {
            throw damaged(entry);
        }
    }

    @Override
    public void close() throws IOException {
        file.close();
    }

    /** Gives the offset's place in the window, which then has a whole header left unless the file ends. */
    private int seek(long offset) throws IOException {
        if (offset < windowStart || offset + AHEAD >= windowStart + window.limit()) {
            windowStart = offset;
            window.clear();
            int read = 0;
            while (read >= 0 && window.position() <= AHEAD) {
                read = file.read(window, offset + window.position());
            }
            window.flip();
        }
        return window.position((int) (offset - windowStart)).position();
    }

    private long readDistance() {
        int next = window.get();
        long distance = next & 127;
        while (next < 0) {
            next = window.get();
            distance = ((distance + 1) << 7) | (next & 127);
        }
        return distance;
    }

    private ObjectId readId() {
        byte[] id = new byte[Constants.OBJECT_ID_LENGTH];
        window.get(id);
        return ObjectId.fromRaw(id);
    }

    private CorruptObjectException damaged(int entry) {
        return new CorruptObjectException(
                inventory.name(entry), "its copy in " + pack.file().getFileName() + " is damaged");
    }
}
