package dev.holdfast.disk.pack;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.DeflaterInputStream;
import org.eclipse.jgit.lib.Constants;

/** The few pieces of Git's pack format that Holdfast writes itself. JGit's {@code PackWriter} writes everything else. */
public final class PackFormat {
    /** The signature, the version and the number of entries. */
    public static final int HEADER_BYTES = 12;

    private static final int VERSION = 2;

    private PackFormat() {}

    /** Writes an entry that holds a whole object, as opposed to a delta. */
    public static void writeWhole(int type, long size, InputStream content, OutputStream out) throws IOException {
        writeTypeAndSize(type, size, out);
        try (InputStream deflated = new DeflaterInputStream(content)) {
            deflated.transferTo(out);
        }
    }

    public static void writeHeader(int entries, OutputStream out) throws IOException {
        out.write(ByteBuffer.allocate(HEADER_BYTES)
                .put(Constants.PACK_SIGNATURE)
                .putInt(VERSION)
                .putInt(entries)
                .array());
    }

    public static boolean isHeader(ByteBuffer bytes, int entries) {
        int version = bytes.getInt(4);
        return bytes.slice(0, 4).equals(ByteBuffer.wrap(Constants.PACK_SIGNATURE))
                && (version == VERSION || version == VERSION + 1)
                && bytes.getInt(8) == entries;
    }

    public static void writeTypeAndSize(int type, long size, OutputStream out) throws IOException {
        int next = (type << 4) | (int) (size & 15);
        for (long rest = size >>> 4; rest != 0; rest >>>= 7) {
            out.write(next | 128);
            next = (int) (rest & 127);
        }
        out.write(next);
    }
}
