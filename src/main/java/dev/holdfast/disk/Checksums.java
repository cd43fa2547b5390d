package dev.holdfast.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.http.Streams;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.zip.CRC32;
import org.apache.commons.io.IOUtils;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/** Checks for the Git files whose last 20 bytes are the SHA-1 of the rest: packs, indexes, bitmaps and commit graphs. */
public final class Checksums {
    public static final int LENGTH = Constants.OBJECT_ID_LENGTH;

    private Checksums() {}

    /** Reads the whole file, checksum included, and closes it. Returns empty if the file is absent or damaged. */
    public static Optional<byte[]> read(Optional<FileChannel> opened) throws IOException {
        if (opened.isEmpty()) {
            return Optional.empty();
        }
        try (InputStream file = Channels.newInputStream(opened.get())) {
            byte[] content = file.readAllBytes();
            boolean intact = copy(new ByteArrayInputStream(content), content.length, OutputStream.nullOutputStream());
            return intact ? Optional.of(content) : Optional.empty();
        }
    }

    public static boolean intact(FileChannel file) throws IOException {
        return copy(Channels.newInputStream(file.position(0)), file.size(), OutputStream.nullOutputStream());
    }

    /** Returns the checksum of an intact file, or empty if the file is absent or damaged. Closes the file. */
    public static Optional<ObjectId> of(Optional<FileChannel> opened) throws IOException {
        try (FileChannel file = opened.orElse(null)) {
            return file != null && intact(file) ? Optional.of(trailer(file)) : Optional.empty();
        }
    }

    /** Reads the checksum at the end of the file, without checking it. */
    public static ObjectId trailer(FileChannel file) throws IOException {
        return checksumAt(file, file.size() - LENGTH);
    }

    /** Reads the checksum that an index records for its pack, without checking it. */
    public static ObjectId packChecksumIn(FileChannel index) throws IOException {
        return checksumAt(index, index.size() - 2 * LENGTH);
    }

    private static ObjectId checksumAt(FileChannel file, long position) throws IOException {
        ByteBuffer checksum = ByteBuffer.allocate(LENGTH);
        file.read(checksum, Math.max(0, position));
        return ObjectId.fromRaw(checksum.array());
    }

    /** The CRC-32 that protects a line of Holdfast's own text files, as eight hex digits. */
    public static String crc(String line) {
        CRC32 crc = new CRC32();
        crc.update(line.getBytes(UTF_8));
        return HexFormat.of().toHexDigits((int) crc.getValue());
    }

    /** Copies a file of the given length, and returns whether its checksum is right. A wrong checksum is left out of the copy. */
    public static boolean copy(InputStream in, long length, OutputStream out) throws IOException {
        MessageDigest digest = Constants.newMessageDigest();
        byte[] buffer = new byte[(int) Math.min(Streams.CHUNK, length)];
        long content = Math.max(0, length - LENGTH);
        if (IOUtils.copyLarge(new DigestInputStream(in, digest), out, 0, content, buffer) < content) {
            return false;
        }
        byte[] checksum = digest.digest();
        boolean right = Arrays.equals(checksum, in.readNBytes(LENGTH));
        if (right) {
            out.write(checksum);
        }
        return right;
    }
}
