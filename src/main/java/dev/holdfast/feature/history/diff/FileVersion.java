package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.TreeEntry;
import dev.holdfast.feature.history.TreePath;
import java.io.IOException;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;

/** A file, symbolic link or submodule on one side of a diff. The path is in the form of {@link TreePath#octets}. */
public record FileVersion(String path, FileMode mode, ObjectId id) {
    static final FileVersion ABSENT = new FileVersion("", FileMode.MISSING, ObjectId.zeroId());

    /** A larger file is never loaded to be compared. */
    static final int MAX_BYTES = 16 << 20;

    boolean exists() {
        return mode.getBits() != 0;
    }

    int type() {
        return mode.getBits() & FileMode.TYPE_MASK;
    }

    boolean isAtOrBelow(TreePath other) {
        return path.equals(other.octets()) || path.startsWith(other.octets() + "/");
    }

    String baseName() {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    long size(ObjectReader reader) throws IOException {
        return mode.getObjectType() == Constants.OBJ_BLOB ? reader.getObjectSize(id, Constants.OBJ_BLOB) : 0;
    }

    ObjectLoader open(ObjectReader reader) throws IOException {
        return switch (type()) {
            case FileMode.TYPE_MISSING -> new ObjectLoader.SmallObject(Constants.OBJ_BLOB, new byte[0]);
            case FileMode.TYPE_GITLINK ->
                new ObjectLoader.SmallObject(Constants.OBJ_BLOB, TreeEntry.submoduleText(id.name()));
            default -> reader.open(id, Constants.OBJ_BLOB);
        };
    }
}
