package dev.holdfast.disk.pack;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.util.zip.ZipException;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.io.function.Uncheck;
import org.eclipse.jgit.errors.CorruptObjectException;
import org.eclipse.jgit.errors.LargeObjectException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectStream;
import org.eclipse.jgit.util.IO;

/** An object too large to load at once. It is hashed as it streams, and the last read fails unless the hash equals its ID. */
final class LargeObject extends ObjectLoader {
    private final ObjectId id;
    private final int type;
    private final long size;

    /** Opens the unchecked bytes. */
    private final IOSupplier<InputStream> content;

    LargeObject(ObjectId id, int type, long size, IOSupplier<InputStream> content) {
        this.id = id;
        this.type = type;
        this.size = size;
        this.content = content;
    }

    static void beginHash(MessageDigest digest, int type, long size) {
        digest.update(Constants.encodedTypeString(type));
        digest.update((byte) ' ');
        digest.update(Constants.encodeASCII(size));
        digest.update((byte) 0);
    }

    static void requireHash(AnyObjectId id, byte[] hash) throws CorruptObjectException {
        if (id.compareTo(hash, 0) != 0) {
            throw new CorruptObjectException(id, "its content has another hash");
        }
    }

    @Override
    public int getType() {
        return type;
    }

    @Override
    public long getSize() {
        return size;
    }

    @Override
    public boolean isLarge() {
        return true;
    }

    /** JGit's walks load a tree through this method whatever its size, so only a blob is refused. */
    @Override
    public byte[] getCachedBytes() {
        if (type == Constants.OBJ_BLOB) {
            throw new LargeObjectException(id);
        }
        return Uncheck.get(() -> getCachedBytes(Integer.MAX_VALUE));
    }

    /** JGit's walks limit a commit or a tag to 5 MiB, but a push may bring a larger one. So the limit applies only to blobs. */
    @Override
    public byte[] getCachedBytes(int sizeLimit) throws IOException {
        return super.getCachedBytes(type == Constants.OBJ_BLOB ? sizeLimit : Integer.MAX_VALUE);
    }

    @Override
    public ObjectStream openStream() throws IOException {
        return new ObjectStream.Filter(type, size, new BufferedInputStream(new HashingStream(content.get())));
    }

    private final class HashingStream extends InputStream {
        private final MessageDigest digest = Constants.newMessageDigest();
        private final InputStream in;
        private long left = size;

        HashingStream(InputStream in) {
            this.in = in;
            beginHash(digest, type, size);
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            if (left == 0) {
                return -1;
            }
            int count = (int) Math.min(length, left);
            try {
                IO.readFully(in, into, offset, count);
            } catch (ZipException | EOFException e) {
                throw new CorruptObjectException(id, "it cannot be inflated");
            }
            digest.update(into, offset, count);
            left -= count;
            if (left == 0) {
                requireHash(id, digest.digest());
            }
            return count;
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }
}
