package dev.holdfast.disk.pack;

import java.io.IOException;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.MutableObjectId;
import org.eclipse.jgit.lib.ObjectChecker;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;
import org.eclipse.jgit.util.MutableInteger;
import org.eclipse.jgit.util.RawParseUtils;

/** Parses the <i>links</i> of a commit, a tag or a tree: the IDs of the objects that it refers to. */
public final class ObjectLinks {
    private static final int HEX = Constants.OBJECT_ID_STRING_LENGTH;

    private ObjectLinks() {}

    /** Receives each link. The ID is overwritten after the call, so a visitor that keeps it must copy it. */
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
                    RawParseUtils.match(raw, line, ObjectChecker.parent) >= 0;
                    line += ObjectChecker.parent.length + HEX + 1) {
                id.fromString(raw, line + ObjectChecker.parent.length);
                visitor.visit(id, Constants.OBJ_COMMIT);
            }
        } else if (type == Constants.OBJ_TAG) {
            id.fromString(raw, "object ".length());
            MutableInteger position = new MutableInteger();
            position.value = "object ".length() + HEX + 1 + "type ".length();
            visitor.visit(id, Constants.decodeTypeString(id, raw, (byte) '\n', position));
        } else if (type == Constants.OBJ_TREE) {
            CanonicalTreeParser entries = new CanonicalTreeParser();
            for (entries.reset(raw); !entries.eof(); entries.next(1)) {
                if (!FileMode.GITLINK.equals(entries.getEntryRawMode())) {
                    entries.getEntryObjectId(id);
                    boolean isTree = FileMode.TREE.equals(entries.getEntryRawMode());
                    visitor.visit(id, isTree ? Constants.OBJ_TREE : Constants.OBJ_BLOB);
                }
            }
        }
    }
}
