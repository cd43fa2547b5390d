package dev.holdfast.disk.deltas;

import java.io.IOException;
import java.io.OutputStream;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.transport.PackedObjectInfo;

/** An entry of a pack whose object is known: its ID, its type and its size. */
public final class ParsedEntry extends PackedObjectInfo {
    /** How the pack holds the object. */
    public enum Form {
        WHOLE,
        DELTA,
        /** A whole object that was appended to a thin pack, because one of its deltas needs it. */
        APPENDED
    }

    private final Form form;
    private final int headerLength;

    /** {@code headerLength} is the number of the entry's bytes before its compressed data. */
    public ParsedEntry(AnyObjectId id, Form form, int headerLength) {
        super(id);
        this.form = form;
        this.headerLength = headerLength;
    }

    public Form form() {
        return form;
    }

    int headerLength() {
        return headerLength;
    }

    /** JGit's version writes and hashes the ID one byte at a time. */
    @Override
    public void copyRawTo(OutputStream out) throws IOException {
        byte[] raw = new byte[Constants.OBJECT_ID_LENGTH];
        copyRawTo(raw, 0);
        out.write(raw);
    }
}
