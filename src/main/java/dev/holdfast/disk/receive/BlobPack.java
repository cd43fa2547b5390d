package dev.holdfast.disk.receive;

import dev.holdfast.disk.pack.PackFormat;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.http.Streams;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.zip.DeflaterInputStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectInserter;
import org.jspecify.annotations.Nullable;

/** Presents a file as a pack that holds it as its only object. */
final class BlobPack {
    private BlobPack() {}

    static Sha idOf(Path file) throws IOException {
        try (ObjectInserter.Formatter formatter = new ObjectInserter.Formatter();
                InputStream content = Files.newInputStream(file)) {
            return Sha.of(formatter.idFor(Constants.OBJ_BLOB, Files.size(file), content));
        }
    }

    /** The pack is made as it is read. */
    static InputStream open(Path file) throws IOException {
        ByteArrayOutputStream head = new ByteArrayOutputStream();
        PackFormat.writeHeader(1, head);
        PackFormat.writeTypeAndSize(Constants.OBJ_BLOB, Files.size(file), head);
        InputStream deflated =
                new DeflaterInputStream(new BufferedInputStream(Files.newInputStream(file), Streams.CHUNK));
        MessageDigest checksum = Constants.newMessageDigest();
        InputStream body = new DigestInputStream(
                new SequenceInputStream(new ByteArrayInputStream(head.toByteArray()), deflated), checksum);
        return new SequenceInputStream(body, new Trailer(checksum));
    }

    /** The checksum of all that was read before it. */
    private static final class Trailer extends InputStream {
        private final MessageDigest checksum;
        private @Nullable InputStream bytes;

        Trailer(MessageDigest checksum) {
            this.checksum = checksum;
        }

        @Override
        public int read() throws IOException {
            return bytes().read();
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            return bytes().read(into, offset, length);
        }

        private InputStream bytes() {
            if (bytes == null) {
                bytes = new ByteArrayInputStream(checksum.digest());
            }
            return bytes;
        }
    }
}
