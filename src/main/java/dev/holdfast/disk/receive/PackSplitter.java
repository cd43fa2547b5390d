package dev.holdfast.disk.receive;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.pack.PackFormat;
import dev.holdfast.platform.http.Streams;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.eclipse.jgit.lib.Constants;

/**
 * Cuts an arriving pack into smaller packs, and keeps nothing about an object in memory. It finds where each entry ends, and checks the
 * whole pack's checksum. All other checks are left to whoever parses the parts. A bad pack fails with {@code invalid_argument}. Not
 * thread-safe.
 */
final class PackSplitter implements AutoCloseable {
    private final ByteBuffer input = ByteBuffer.allocate(Streams.CHUNK).limit(0);
    private final byte[] discarded = new byte[Streams.CHUNK];
    private final MessageDigest checksum = Constants.newMessageDigest();
    private final Inflater inflater = new Inflater();
    private final InputStream pack;
    private int entriesLeft;

    /** Reads the pack's header. */
    PackSplitter(InputStream pack) throws IOException {
        this.pack = pack;
        ByteBuffer header = ByteBuffer.wrap(read(PackFormat.HEADER_BYTES));
        entriesLeft = header.getInt(PackFormat.HEADER_BYTES - Integer.BYTES);
        if (entriesLeft < 0 || !PackFormat.isHeader(header, entriesLeft)) {
            throw new RefusedPack("it does not begin as a pack does");
        }
    }

    boolean hasNext() {
        return entriesLeft > 0;
    }

    /** Writes the next entries, up to the given number, as a pack of their own. */
    void writeNext(int maxEntries, OutputStream out) throws IOException {
        int entries = Math.min(maxEntries, entriesLeft);
        DigestOutputStream part = new DigestOutputStream(out, Constants.newMessageDigest());
        PackFormat.writeHeader(entries, part);
        for (int i = 0; i < entries; i++) {
            copyEntryHeader(part);
            copyEntryData(part);
        }
        out.write(part.getMessageDigest().digest());
        entriesLeft -= entries;
    }

    /** Reads the pack's checksum. A part must not be used before this, since its own checksum only covers what arrived. */
    void finish() throws IOException {
        byte[] expected = checksum.digest();
        if (!Arrays.equals(expected, read(Checksums.LENGTH))) {
            throw new RefusedPack("it has the wrong checksum");
        }
        if (input.hasRemaining()) {
            throw new RefusedPack("it goes on after its end");
        }
    }

    @Override
    public void close() {
        inflater.end();
    }

    private void copyEntryHeader(OutputStream out) throws IOException {
        int type = (copyNumber(out) >> 4) & 7;
        if (type == Constants.OBJ_OFS_DELTA) {
            copyNumber(out);
        } else if (type == Constants.OBJ_REF_DELTA) {
            out.write(read(Constants.OBJECT_ID_LENGTH));
        }
    }

    /** Copies a number, in which each byte but the last has its high bit set. Returns the first byte. */
    private int copyNumber(OutputStream out) throws IOException {
        int first = copyByte(out);
        int last = first;
        while (last < 0) {
            last = copyByte(out);
        }
        return first;
    }

    private byte copyByte(OutputStream out) throws IOException {
        fill();
        byte next = input.get(input.position());
        copy(1, out);
        return next;
    }

    /** A pack does not record an entry's length, so only inflating the data shows where it ends. */
    private void copyEntryData(OutputStream out) throws IOException {
        inflater.reset();
        try {
            while (!inflater.finished()) {
                fill();
                inflater.setInput(input.array(), input.position(), input.remaining());
                if (inflater.inflate(discarded) == 0 && inflater.needsDictionary()) {
                    throw new DataFormatException();
                }
                copy(input.remaining() - inflater.getRemaining(), out);
            }
        } catch (DataFormatException e) {
            throw new RefusedPack("it has an entry that cannot be inflated");
        }
    }

    private byte[] read(int length) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(length);
        while (bytes.size() < length) {
            copyByte(bytes);
        }
        return bytes.toByteArray();
    }

    private void copy(int length, OutputStream out) throws IOException {
        checksum.update(input.array(), input.position(), length);
        out.write(input.array(), input.position(), length);
        input.position(input.position() + length);
    }

    private void fill() throws IOException {
        if (!input.hasRemaining()) {
            int count = pack.read(input.array());
            if (count < 0) {
                throw new RefusedPack("it ends early");
            }
            input.clear().limit(count);
        }
    }
}
