package dev.holdfast.packing;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.zip.CRC32;
import java.util.zip.DeflaterInputStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/** Writes a pack file. Each entry is a {@link #beginWhole} or a {@code beginDelta}, and then its compressed data. */
public final class EntryWriter extends OutputStream {
    /** A size of 64 bits, and an ID. */
    private static final int MAX_HEADER = 10 + Constants.OBJECT_ID_LENGTH;

    private static final int VERSION = 2;

    private final MessageDigest digest = Constants.newMessageDigest();
    private final CRC32 crc = new CRC32();
    private final ByteBuffer header = ByteBuffer.allocate(MAX_HEADER);
    private final OutputStream out;
    private long offset;

    EntryWriter(OutputStream out) {
        this.out = out;
    }

    /** Writes one entry that holds an object whole, for a pack that the caller hashes. */
    public static void writeWhole(int type, long size, InputStream content, OutputStream out) throws IOException {
        ByteBuffer header = ByteBuffer.allocate(MAX_HEADER);
        putTypeAndSize(header, type, size);
        out.write(header.array(), 0, header.position());
        deflate(content, out);
    }

    void beginPack(int entries) throws IOException {
        header.put(Constants.PACK_SIGNATURE).putInt(VERSION).putInt(entries);
        writeHeader();
    }

    /** Where the next byte goes. */
    long offset() {
        return offset;
    }

    /** That of the entry so far. */
    int crc() {
        return (int) crc.getValue();
    }

    void beginWhole(int type, long size) throws IOException {
        putTypeAndSize(header, type, size);
        writeHeader();
    }

    /** For a base that has been written. */
    void beginDelta(long baseOffset, long size) throws IOException {
        putTypeAndSize(header, Constants.OBJ_OFS_DELTA, size);
        putDistance(offset - baseOffset, 0);
        writeHeader();
    }

    /** For a base that is to come. */
    void beginDelta(ObjectId base, long size) throws IOException {
        putTypeAndSize(header, Constants.OBJ_REF_DELTA, size);
        base.copyRawTo(header);
        writeHeader();
    }

    void compress(byte[] data) throws IOException {
        deflate(new ByteArrayInputStream(data), this);
    }

    /** Ends the pack with its checksum, and gives that. */
    byte[] finish() throws IOException {
        byte[] checksum = digest.digest();
        out.write(checksum);
        return checksum;
    }

    @Override
    public void write(int one) throws IOException {
        write(new byte[] {(byte) one});
    }

    @Override
    public void write(byte[] bytes, int from, int length) throws IOException {
        digest.update(bytes, from, length);
        crc.update(bytes, from, length);
        out.write(bytes, from, length);
        offset += length;
    }

    private static void deflate(InputStream content, OutputStream out) throws IOException {
        try (InputStream deflated = new DeflaterInputStream(content)) {
            deflated.transferTo(out);
        }
    }

    private static void putTypeAndSize(ByteBuffer header, int type, long size) {
        long next = (type << 4) | (size & 15);
        for (long rest = size >>> 4; rest != 0; rest >>>= 7) {
            header.put((byte) (next | 128));
            next = rest & 127;
        }
        header.put((byte) next);
    }

    private void putDistance(long distance, int more) {
        if (distance > 127) {
            putDistance((distance >>> 7) - 1, 128);
        }
        header.put((byte) (more | (distance & 127)));
    }

    private void writeHeader() throws IOException {
        crc.reset();
        write(header.array(), 0, header.position());
        header.clear();
    }
}
