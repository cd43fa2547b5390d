package dev.holdfast.feature.backup;

import dev.holdfast.disk.pack.PackFormat;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import org.eclipse.jgit.lib.Constants;

/**
 * A stream that forwards the pack written to it, and appends one blob: the manifest. The pack can thus be made as for any clone, and the
 * manifest never enters the replica. Only the object count in the pack's header and the checksum at its end have to change.
 */
final class BackupPack extends OutputStream {
    private static final int COUNT_AT = 8;
    private static final int CHECKSUM_BYTES = Constants.OBJECT_ID_LENGTH;

    private final DigestOutputStream out;
    /** The bytes not yet forwarded. The last 20 are always held back, since they may turn out to be the old checksum. */
    private final ByteBuffer buffered = ByteBuffer.allocate(64 * 1024);

    private boolean countRaised;

    BackupPack(OutputStream out) {
        this.out = new DigestOutputStream(out, Constants.newMessageDigest());
    }

    @Override
    public void write(int b) throws IOException {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        for (int done = 0; done < length; ) {
            int part = Math.min(length - done, buffered.remaining());
            buffered.put(bytes, offset + done, part);
            done += part;
            if (!buffered.hasRemaining()) {
                forward();
            }
        }
    }

    void finishWith(Path blob) throws IOException {
        forward();
        try (InputStream content = Files.newInputStream(blob)) {
            PackFormat.writeWhole(Constants.OBJ_BLOB, Files.size(blob), content, out);
        }
        out.on(false);
        out.write(out.getMessageDigest().digest());
    }

    private void forward() throws IOException {
        if (!countRaised && buffered.position() >= PackFormat.HEADER_BYTES) {
            buffered.putInt(COUNT_AT, buffered.getInt(COUNT_AT) + 1);
            countRaised = true;
        }
        int ready = buffered.position() - CHECKSUM_BYTES;
        out.write(buffered.array(), 0, ready);
        buffered.flip().position(ready);
        buffered.compact();
    }
}
