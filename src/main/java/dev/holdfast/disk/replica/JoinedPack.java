package dev.holdfast.disk.replica;

import dev.holdfast.disk.Checksums;
import dev.holdfast.disk.pack.PackFormat;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import org.eclipse.jgit.internal.storage.pack.PackWriter;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.NullProgressMonitor;

/**
 * Streams one pack that has the entries of several, one after the other. A delta names its base by their distance, so the entries need no
 * change. Only the header and the checksum are new. Not thread-safe.
 */
final class JoinedPack {
    private final DigestOutputStream out;
    private long entriesLeft;

    /** Writes the header, which announces the number of all entries. */
    JoinedPack(OutputStream out, int entries) throws IOException {
        this.out = new DigestOutputStream(out, Constants.newMessageDigest());
        this.entriesLeft = entries;
        PackFormat.writeHeader(entries, this.out);
    }

    void append(PackWriter writer) throws IOException {
        writer.writePack(NullProgressMonitor.INSTANCE, NullProgressMonitor.INSTANCE, new EntriesOnly());
        entriesLeft -= writer.getObjectCount();
    }

    void appendBlob(Path file) throws IOException {
        try (InputStream content = Files.newInputStream(file)) {
            PackFormat.writeWhole(Constants.OBJ_BLOB, Files.size(file), content, out);
        }
        entriesLeft--;
    }

    /** Writes the checksum. */
    void finish() throws IOException {
        if (entriesLeft != 0) {
            throw new IOException("a pack does not have the number of entries that it announced");
        }
        out.on(false);
        out.write(out.getMessageDigest().digest());
        out.flush();
    }

    /** Forwards a pack without its header and its checksum. JGit flushes it when the pack is complete. */
    private final class EntriesOnly extends OutputStream {
        /** The bytes not yet forwarded. The last 20 are always held back, since they may turn out to be the checksum. */
        private final ByteBuffer buffered = ByteBuffer.allocate(64 * 1024);

        private int headerLeft = PackFormat.HEADER_BYTES;

        @Override
        public void write(int b) throws IOException {
            write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            int done = Math.min(length, headerLeft);
            headerLeft -= done;
            while (done < length) {
                int count = Math.min(length - done, buffered.remaining());
                buffered.put(bytes, offset + done, count);
                done += count;
                if (!buffered.hasRemaining()) {
                    flush();
                }
            }
        }

        @Override
        public void flush() throws IOException {
            int ready = Math.max(0, buffered.position() - Checksums.LENGTH);
            out.write(buffered.array(), 0, ready);
            buffered.flip().position(ready);
            buffered.compact();
        }
    }
}
