package dev.holdfast.disk.pack;

import java.io.IOException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.MutableObjectId;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;
import org.eclipse.jgit.util.MutableInteger;
import org.eclipse.jgit.util.RawParseUtils;

/** Reads the IDs in a commit, a tag or a tree. */
public final class ObjectLinks {
    private static final byte[] PARENT = Constants.encodeASCII("parent ");
    private static final int HEX = Constants.OBJECT_ID_STRING_LENGTH;

    private ObjectLinks() {}

    /** Takes each object that another refers to. */
    @FunctionalInterface
    public interface Visitor {
        void visit(AnyObjectId id, int type) throws IOException;
    }

    /** Visits what an object refers to. A submodule's commit belongs to another repository, and is left out. */
    public static void visit(int type, byte[] raw, Visitor visitor) throws IOException {
        MutableObjectId id = new MutableObjectId();
        if (type == Constants.OBJ_COMMIT) {
            id.fromString(raw, "tree ".length());
            visitor.visit(id, Constants.OBJ_TREE);
            for (int line = "tree ".length() + HEX + 1;
                    RawParseUtils.match(raw, line, PARENT) >= 0;
                    line += PARENT.length + HEX + 1) {
                id.fromString(raw, line + PARENT.length);
                visitor.visit(id, Constants.OBJ_COMMIT);
            }
        } else if (type == Constants.OBJ_TAG) {
            id.fromString(raw, "object ".length());
            int typeName = "object ".length() + HEX + 1 + "type ".length();
            MutableInteger position = new MutableInteger();
            position.value = typeName;
            visitor.visit(id, Constants.decodeTypeString(id, raw, (byte) '\n', position));
        } else if (type == Constants.OBJ_TREE) {
            CanonicalTreeParser entries = new CanonicalTreeParser();
            for (entries.reset(raw); !entries.eof(); entries.next(1)) {
                if (!FileMode.GITLINK.equals(entries.getEntryRawMode())) {
                    entries.getEntryObjectId(id);
                    visitor.visit(
                            id,
                            FileMode.TREE.equals(entries.getEntryRawMode()) ? Constants.OBJ_TREE : Constants.OBJ_BLOB);
                }
            }
        }
    }
}
