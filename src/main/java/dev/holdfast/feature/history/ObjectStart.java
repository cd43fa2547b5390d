package dev.holdfast.feature.history;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.eclipse.jgit.lib.ObjectLoader;

/** The first bytes of an object, which are enough to describe it. */
public final class ObjectStart {
    /** Git calls a file binary if there is a NUL within this many bytes of its start. */
    public static final int BINARY_PROBE = 8000;

    private ObjectStart() {}

    /** Up to {@code max} bytes. A large object's hash is checked only at its end, so the rest is read too, and dropped. */
    public static byte[] of(ObjectLoader object, int max) throws IOException {
        if (!object.isLarge() && object.getSize() <= max) {
            return object.getCachedBytes();
        }
        try (InputStream in = object.openStream()) {
            byte[] start = in.readNBytes(max);
            if (object.isLarge()) {
                in.transferTo(OutputStream.nullOutputStream());
            }
            return start;
        }
    }

    /** Whether a file that begins with these {@code length} bytes is binary to Git. */
    public static boolean isBinary(byte[] content, int length) {
        for (int i = Math.min(length, BINARY_PROBE) - 1; i >= 0; i--) {
            if (content[i] == 0) {
                return true;
            }
        }
        return false;
    }

    public static boolean isBinary(ObjectLoader file) throws IOException {
        byte[] start = file.isLarge() ? of(file, BINARY_PROBE) : file.getCachedBytes();
        return isBinary(start, start.length);
    }
}
