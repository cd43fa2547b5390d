package dev.holdfast.feature.history.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.model.Sha;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.Deflater;
import org.eclipse.jgit.lib.ObjectLoader;

/**
 * Writes a zip file. The JDK's writer cannot give modes, and that of Commons Compress writes times in the node's time zone and all names in
 * one encoding. {@link ArchiveSize} keeps sizes and offsets within 32 bits, so only the number of entries can need Zip64.
 */
final class ZipWriter implements ArchiveWriter {
    private static final int LOCAL_HEADER = 0x04034b50;
    private static final int DATA_DESCRIPTOR = 0x08074b50;
    private static final int CENTRAL_HEADER = 0x02014b50;
    private static final int ZIP64_END = 0x06064b50;
    private static final int ZIP64_LOCATOR = 0x07064b50;
    private static final int END = 0x06054b50;

    private static final short DEFLATE_VERSION = 20;
    private static final short ZIP64_VERSION = 45;
    private static final short MADE_ON_UNIX = 0x0317;
    private static final int SIZES_FOLLOW = 1 << 3;
    private static final int UTF8_NAME = 1 << 11;
    private static final int DOS_DIRECTORY = 0x10;
    private static final int MAX_PLAIN_ENTRIES = 0xffff;

    private static final long FIRST_DOS_SECOND =
            Instant.parse("1980-01-01T00:00:00Z").getEpochSecond();
    private static final long LAST_UNIX_SECOND = 0xffff_ffffL;

    /** Room for the fixed fields of any record. */
    private static final int RECORD_BYTES = 100;

    private final OutputStream out;
    private final Sha commit;
    private final int dosTime;

    /** The extra field that gives the time exactly, and in no time zone. */
    private final byte[] unixTime;

    private final Deflater deflater = new Deflater(Deflater.DEFAULT_COMPRESSION, true);
    private final byte[] input = new byte[BUFFER];
    private final byte[] output = new byte[BUFFER];
    private final List<byte[]> centralDirectory = new ArrayList<>();
    private long written;

    ZipWriter(OutputStream out, Sha commit, Instant time) {
        this.out = out;
        this.commit = commit;
        long seconds = Math.min(time.getEpochSecond(), LAST_UNIX_SECOND);
        OffsetDateTime utc =
                Instant.ofEpochSecond(Math.max(seconds, FIRST_DOS_SECOND)).atOffset(ZoneOffset.UTC);
        this.dosTime = (utc.getYear() - 1980) << 25
                | utc.getMonthValue() << 21
                | utc.getDayOfMonth() << 16
                | utc.getHour() << 11
                | utc.getMinute() << 5
                | utc.getSecond() / 2;
        this.unixTime = bytes(record(0)
                .putShort((short) 0x5455)
                .putShort((short) 5)
                .put((byte) 1)
                .putInt((int) seconds));
    }

    /** What the central directory takes, which is held until the end. */
    static long memoryFor(long entries, long nameBytes) {
        return RECORD_BYTES * entries + nameBytes;
    }

    @Override
    public void add(ArchiveEntry entry, ObjectLoader content) throws IOException {
        byte[] name = entry.name().getBytes(ISO_8859_1);
        long offset = written;
        boolean deflated = content.getSize() > 0 && entry.kind() != ArchiveEntry.Kind.SYMLINK;
        CRC32 crc = new CRC32();
        byte[] sums;
        if (deflated) {
            write(localHeader(fields(name, true, sums(crc, 0, 0)), name));
            deflate(content, crc);
            sums = sums(crc, deflater.getBytesWritten(), content.getSize());
            write(bytes(record(0).putInt(DATA_DESCRIPTOR).put(sums)));
        } else {
            crc.update(content.getCachedBytes());
            sums = sums(crc, content.getSize(), content.getSize());
            write(localHeader(fields(name, false, sums), name));
            write(content.getCachedBytes());
        }
        centralDirectory.add(bytes(record(name.length)
                .putInt(CENTRAL_HEADER)
                .putShort(MADE_ON_UNIX)
                .put(fields(name, deflated, sums))
                // No comment, the first disk, and no internal attributes.
                .put(new byte[3 * Short.BYTES])
                .putInt(externalAttributes(entry.kind()))
                .putInt((int) offset)
                .put(name)
                .put(unixTime)));
    }

    @Override
    public void finish() throws IOException {
        long start = written;
        for (byte[] header : centralDirectory) {
            write(header);
        }
        long end = written;
        int entries = centralDirectory.size();
        if (entries >= MAX_PLAIN_ENTRIES) {
            byte[] fields = bytes(record(0)
                    .putShort(MADE_ON_UNIX)
                    .putShort(ZIP64_VERSION)
                    .putLong(0)
                    .putLong(entries)
                    .putLong(entries)
                    .putLong(end - start)
                    .putLong(start));
            write(bytes(record(0).putInt(ZIP64_END).putLong(fields.length).put(fields)));
            write(bytes(record(0).putInt(ZIP64_LOCATOR).putInt(0).putLong(end).putInt(1)));
        }
        short count = (short) Math.min(entries, MAX_PLAIN_ENTRIES);
        byte[] comment = commit.hex().getBytes(ISO_8859_1);
        write(bytes(record(comment.length)
                .putInt(END)
                .putInt(0)
                .putShort(count)
                .putShort(count)
                .putInt((int) (end - start))
                .putInt((int) start)
                .putShort((short) comment.length)
                .put(comment)));
    }

    @Override
    public void close() {
        deflater.end();
    }

    private void deflate(ObjectLoader content, CRC32 crc) throws IOException {
        deflater.reset();
        try (InputStream in = content.openStream()) {
            while (!deflater.finished()) {
                if (deflater.needsInput()) {
                    int count = in.readNBytes(input, 0, input.length);
                    crc.update(input, 0, count);
                    deflater.setInput(input, 0, count);
                    if (count < input.length) {
                        deflater.finish();
                    }
                }
                out.write(output, 0, deflater.deflate(output));
            }
        }
        written += deflater.getBytesWritten();
    }

    private byte[] localHeader(byte[] fields, byte[] name) {
        return bytes(
                record(name.length).putInt(LOCAL_HEADER).put(fields).put(name).put(unixTime));
    }

    /** The fields that an entry's local and central headers share. */
    private byte[] fields(byte[] name, boolean deflated, byte[] sums) {
        boolean utf8 = Arrays.equals(name, new String(name, UTF_8).getBytes(UTF_8));
        return bytes(record(0)
                .putShort(DEFLATE_VERSION)
                .putShort((short) ((utf8 ? UTF8_NAME : 0) | (deflated ? SIZES_FOLLOW : 0)))
                .putShort((short) (deflated ? Deflater.DEFLATED : 0))
                .putInt(dosTime)
                .put(sums)
                .putShort((short) name.length)
                .putShort((short) unixTime.length));
    }

    private void write(byte[] bytes) throws IOException {
        out.write(bytes);
        written += bytes.length;
    }

    private static byte[] sums(CRC32 crc, long compressedSize, long size) {
        return bytes(record(0)
                .putInt((int) crc.getValue())
                .putInt((int) compressedSize)
                .putInt((int) size));
    }

    private static int externalAttributes(ArchiveEntry.Kind kind) {
        return switch (kind) {
            case DIRECTORY -> 040755 << 16 | DOS_DIRECTORY;
            case FILE -> 0100644 << 16;
            case EXECUTABLE -> 0100755 << 16;
            case SYMLINK -> 0120777 << 16;
        };
    }

    private static ByteBuffer record(int variableBytes) {
        return ByteBuffer.allocate(RECORD_BYTES + variableBytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static byte[] bytes(ByteBuffer record) {
        return Arrays.copyOf(record.array(), record.position());
    }
}
