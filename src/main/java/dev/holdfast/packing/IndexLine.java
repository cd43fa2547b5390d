package dev.holdfast.packing;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.eclipse.jgit.internal.storage.file.BasePackIndexWriter;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.transport.PackedObjectInfo;

/** What a pack's index says of one object. */
public class IndexLine extends PackedObjectInfo {
    private static final int VERSION = 2;

    public IndexLine(AnyObjectId id) {
        super(id);
    }

    /** Writes a whole index. The lines are in the order of their IDs. */
    public static void writeAll(List<? extends IndexLine> lines, byte[] packChecksum, OutputStream out)
            throws IOException {
        BasePackIndexWriter.createVersion(out, VERSION).write(lines, packChecksum);
    }

    /** JGit would write and hash it a byte at a time. */
    @Override
    public void copyRawTo(OutputStream out) throws IOException {
        byte[] raw = new byte[Constants.OBJECT_ID_LENGTH];
        copyRawTo(raw, 0);
        out.write(raw);
    }
}
