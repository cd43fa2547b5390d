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
 * Passes on the pack that is written to it, with one more blob at its end. So the manifest never enters the replica, and the
 * pack is made as for any clone. Only the count in the pack's head and the checksum at its end have to change.
 */
final class BackupPack extends OutputStream {

    private static final int COUNT_AT = 8;
    private static final int CHECKSUM = Constants.OBJECT_ID_LENGTH;

    private final DigestOutputStream out;
    /** The last bytes, which may turn out to be the old checksum. */
    private final ByteBuffer held = ByteBuffer.allocate(64 * 1024);

    private boolean counted;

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
            int part = Math.min(length - done, held.remaining());
            held.put(bytes, offset + done, part);
            done += part;
            if (!held.hasRemaining()) {
                passOn();
            }
        }
    }

    void finishWith(Path blob) throws IOException {
        passOn();
        try (InputStream content = Files.newInputStream(blob)) {
            PackFormat.writeWhole(Constants.OBJ_BLOB, Files.size(blob), content, out);
        }
        out.on(false);
        out.write(out.getMessageDigest().digest());
    }

    private void passOn() throws IOException {
        if (!counted && held.position() >= PackFormat.HEADER_BYTES) {
            held.putInt(COUNT_AT, held.getInt(COUNT_AT) + 1);
            counted = true;
        }
        int ready = held.position() - CHECKSUM;
        out.write(held.array(), 0, ready);
        held.flip().position(ready);
        held.compact();
    }
}
