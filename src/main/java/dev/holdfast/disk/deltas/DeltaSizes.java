package dev.holdfast.disk.deltas;

import java.io.IOException;
import org.eclipse.jgit.internal.storage.pack.BinaryDelta;

/**
 * Checks the two sizes that a delta begins with, of its base and of its result. Git refuses a delta whose sizes are wrong. JGit reads them
 * into 32 bits, and pads a result that falls short with zeros.
 */
public final class DeltaSizes {
    private static final int COPY = 0x80;
    private static final int COPY_OFFSET_BYTES = 0x0f;

    /** A copy that names no size has this one. */
    private static final int DEFAULT_COPY = 0x10000;

    /** Git applies no shorter delta. */
    private static final int MIN_DELTA_BYTES = 4;

    /** Each size is below 2 GiB, and so takes at most five bytes. */
    private static final int MAX_SIZES_BYTES = 10;

    private DeltaSizes() {}

    public static void check(byte[] delta, int baseBytes) throws IOException {
        if (delta.length < MIN_DELTA_BYTES || afterSizes(delta) > MAX_SIZES_BYTES) {
            throw new IOException("a delta is malformed");
        }
        if (BinaryDelta.getBaseSize(delta) != baseBytes) {
            throw new IOException("a delta is for a base of another size");
        }
        if (BinaryDelta.getResultSize(delta) != builtSize(delta)) {
            throw new IOException("a delta does not build the size that it announces");
        }
    }

    /** The sum of what the delta's instructions copy and insert. */
    private static long builtSize(byte[] delta) {
        int at = afterSizes(delta);
        long sum = 0;
        while (at < delta.length) {
            int instruction = Byte.toUnsignedInt(delta[at++]);
            if (instruction < COPY) {
                sum += instruction;
                at += instruction;
                continue;
            }
            at += Integer.bitCount(instruction & COPY_OFFSET_BYTES);
            int size = 0;
            for (int part = 0; part < 3; part++) {
                if ((instruction & (0x10 << part)) != 0) {
                    size |= Byte.toUnsignedInt(delta[at++]) << (Byte.SIZE * part);
                }
            }
            sum += size == 0 ? DEFAULT_COPY : size;
        }
        return sum;
    }

    private static int afterSizes(byte[] delta) {
        return afterNumber(delta, afterNumber(delta, 0));
    }

    private static int afterNumber(byte[] delta, int start) {
        int at = start;
        while (delta[at] < 0) {
            at++;
        }
        return at + 1;
    }
}
