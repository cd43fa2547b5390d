package dev.holdfast.packing;

import com.googlecode.javaewah.EWAHCompressedBitmap;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.Map;
import org.eclipse.jgit.lib.Constants;

/** Writes a pack's bitmaps in Git's format, version 1, where a bit stands for an object's position in the pack. */
final class BitmapFile {
    private static final int VERSION = 1;
    /** The flag that says that the pack is closed. */
    private static final int FULL_DAG = 1;
    /** So many bitmaps at most are combined to read one. */
    private static final int MAX_CHAIN = 16;

    private BitmapFile() {}

    /** The bits of {@code reach} stand for objects of the inventory. */
    static void write(NewPack pack, Map<Integer, EWAHCompressedBitmap> reach, OutputStream stream) throws IOException {
        MessageDigest digest = Constants.newMessageDigest();
        DataOutputStream out = new DataOutputStream(new DigestOutputStream(stream, digest));
        out.writeBytes("BITM");
        out.writeShort(VERSION);
        out.writeShort(FULL_DAG);
        out.writeInt(reach.size());
        out.write(pack.checksum());
        writeTypes(pack, out);
        writeCommits(pack, reach, out);
        stream.write(digest.digest());
    }

    private static void writeTypes(NewPack pack, DataOutputStream out) throws IOException {
        int position = 0;
        for (int end : pack.endsOfTypes()) {
            Marks ofType = new Marks(end);
            while (position < end) {
                ofType.add(position++);
            }
            ofType.compressed().serialize(out);
        }
    }

    /** Each differs little from the one before, so only that difference is renumbered, and mostly only that is stored. */
    private static void writeCommits(NewPack pack, Map<Integer, EWAHCompressedBitmap> reach, DataOutputStream out)
            throws IOException {
        EWAHCompressedBitmap objects = new EWAHCompressedBitmap();
        EWAHCompressedBitmap positions = new EWAHCompressedBitmap();
        int count = 0;
        for (Map.Entry<Integer, EWAHCompressedBitmap> commit : reach.entrySet()) {
            Marks changed = new Marks(pack.size());
            objects.xor(commit.getValue()).forEach(object -> changed.add(pack.position(object)));
            EWAHCompressedBitmap difference = changed.compressed();
            objects = commit.getValue();
            positions = positions.xor(difference);
            boolean whole = count++ % MAX_CHAIN == 0 || positions.sizeInBytes() <= difference.sizeInBytes();
            out.writeInt(pack.placeInIndex(commit.getKey()));
            out.writeByte(whole ? 0 : 1);
            out.writeByte(0);
            (whole ? positions : difference).serialize(out);
        }
    }
}
