package dev.holdfast.disk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.platform.async.Streams;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.zip.CRC32;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;

/** Checks the files that end in the SHA-1 of all that precedes it: packs, indexes, bitmaps and commit graphs. */
public final class Checksums {
    public static final int LENGTH = Constants.OBJECT_ID_LENGTH;

    private Checksums() {}

    /** The whole content with its checksum, or empty if that is wrong. */
    public static Optional<byte[]> read(FileChannel file) throws IOException {
        byte[] content = Channels.newInputStream(file.position(0)).readAllBytes();
        return intact(content) ? Optional.of(content) : Optional.empty();
    }

    public static boolean intact(byte[] content) throws IOException {
        return copy(new ByteArrayInputStream(content), content.length, OutputStream.nullOutputStream());
    }

    public static boolean intact(FileChannel file) throws IOException {
        return copy(Channels.newInputStream(file.position(0)), file.size(), OutputStream.nullOutputStream());
    }

    /** The checksum of a file that is there and intact. */
    public static Optional<ObjectId> of(Optional<FileChannel> opened) throws IOException {
        if (opened.isEmpty()) {
            return Optional.empty();
        }
        try (FileChannel file = opened.get()) {
            return intact(file) ? Optional.of(trailer(file)) : Optional.empty();
        }
    }

    /** The checksum that the file claims to have. */
    public static ObjectId trailer(FileChannel file) throws IOException {
        return checksumAt(file, file.size() - LENGTH);
    }

    /** The checksum that an index claims its pack to have. */
    public static ObjectId packChecksumIn(FileChannel index) throws IOException {
        return checksumAt(index, index.size() - 2 * LENGTH);
    }

    private static ObjectId checksumAt(FileChannel file, long position) throws IOException {
        ByteBuffer checksum = ByteBuffer.allocate(LENGTH);
        file.read(checksum, Math.max(0, position));
        return ObjectId.fromRaw(checksum.array());
    }

    /** The checksum for a line of text, in eight hex digits. */
    public static String crc(String line) {
        CRC32 crc = new CRC32();
        crc.update(line.getBytes(UTF_8));
        return HexFormat.of().toHexDigits((int) crc.getValue());
    }

    /** Copies a file of this length, and tells whether its checksum is right. A wrong checksum is not passed on. */
    public static boolean copy(InputStream in, long length, OutputStream out) throws IOException {
        MessageDigest digest = Constants.newMessageDigest();
        byte[] buffer = new byte[(int) Math.min(Streams.CHUNK, length)];
        for (long left = length - LENGTH; left > 0; ) {
            int read = in.read(buffer, 0, (int) Math.min(buffer.length, left));
            if (read < 0) {
                return false;
            }
            digest.update(buffer, 0, read);
            out.write(buffer, 0, read);
            left -= read;
        }
        byte[] checksum = digest.digest();
        boolean right = Arrays.equals(checksum, in.readNBytes(LENGTH));
        if (right) {
            out.write(checksum);
        }
        return right;
    }
}
