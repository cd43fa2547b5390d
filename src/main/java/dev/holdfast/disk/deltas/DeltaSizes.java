package dev.holdfast.disk.deltas;

/** Reads how much a delta really builds. JGit pads a result that falls short with zeros, where Git refuses the delta. */
public final class DeltaSizes {
    private static final int COPY = 0x80;
    private static final int COPY_OFFSET_BYTES = 0x0f;

    /** A copy that names no size has this one. */
    private static final int DEFAULT_COPY = 0x10000;

    private DeltaSizes() {}

    /** The sum of what the delta's instructions copy and insert. */
    public static long built(byte[] delta) {
        int at = afterNumber(delta, afterNumber(delta, 0));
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

    private static int afterNumber(byte[] delta, int start) {
        int at = start;
        while (delta[at] < 0) {
            at++;
        }
        return at + 1;
    }
}
