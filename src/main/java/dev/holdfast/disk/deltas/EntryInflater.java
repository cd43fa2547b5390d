package dev.holdfast.disk.deltas;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.eclipse.jgit.lib.InflaterCache;

/** Reads back entries that the parser has passed, and checks that they are still the bytes that it saw. Not thread-safe. */
final class EntryInflater implements AutoCloseable {
    private static final int BUFFER = 16 * 1024;

    /** Room for zlib's own bytes, so that a small entry takes one read. */
    private static final int ZLIB_OVERHEAD = 32;

    private final FileChannel file;
    private final byte[] buffer = new byte[BUFFER];
    private final CRC32 crc = new CRC32();
    private final Inflater inflater = InflaterCache.get();

    EntryInflater(FileChannel file) {
        this.file = file;
    }

    /** The data of the entry at this offset, of which the parser has found the other three values. */
    byte[] inflate(long offset, int headerLength, int size, int expectedCrc) throws IOException {
        byte[] data = new byte[size];
        inflater.reset();
        crc.reset();
        int length = (int) Math.min(BUFFER, (long) headerLength + size + ZLIB_OVERHEAD);
        int filled = 0;
        long position = offset;
        for (int skipped = headerLength; !inflater.finished(); skipped = 0) {
            int read = file.read(ByteBuffer.wrap(buffer, 0, length), position);
            if (read <= skipped) {
                throw changed(offset);
            }
            inflater.setInput(buffer, skipped, read - skipped);
            try {
                filled += inflater.inflate(data, filled, size - filled);
            } catch (DataFormatException e) {
                throw changed(offset);
            }
            if (!inflater.finished() && !inflater.needsInput()) {
                throw changed(offset);
            }
            crc.update(buffer, 0, read - inflater.getRemaining());
            position += read;
            length = BUFFER;
        }
        if ((int) crc.getValue() != expectedCrc) {
            throw changed(offset);
        }
        return data;
    }

    @Override
    public void close() {
        InflaterCache.release(inflater);
    }

    private static IOException changed(long offset) {
        return new IOException("its entry at offset " + offset + " changed on the disk while it was checked");
    }
}
