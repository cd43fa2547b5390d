package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.TreeEntry;
import dev.holdfast.feature.history.TreePath;
import java.io.IOException;
import java.util.stream.IntStream;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;

/** A file, symbolic link or submodule on one side of a diff. The path is in the form of {@link TreePath#octets}. */
public record FileVersion(String path, FileMode mode, ObjectId id) {
    static final FileVersion ABSENT = new FileVersion("", FileMode.MISSING, ObjectId.zeroId());

    /** A larger file is treated as binary, as Git does above {@code core.bigFileThreshold}. */
    static final int MAX_BYTES = 2 << 20;

    /** Git calls a file binary if there is a NUL within this many bytes of its start. */
    private static final int SNIFFED_BYTES = 8000;

    public static boolean isBinary(byte[] content) {
        return IntStream.range(0, Math.min(content.length, SNIFFED_BYTES)).anyMatch(i -> content[i] == 0);
    }

    boolean exists() {
        return mode.getBits() != 0;
    }

    int type() {
        return mode.getBits() & FileMode.TYPE_MASK;
    }

    String baseName() {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    long size(ObjectReader reader) throws IOException {
        return mode.getObjectType() == Constants.OBJ_BLOB ? reader.getObjectSize(id, Constants.OBJ_BLOB) : 0;
    }

    /** The caller must have checked that {@link #size} is at most {@link #MAX_BYTES}. */
    byte[] content(ObjectReader reader) throws IOException {
        return switch (type()) {
            case FileMode.TYPE_MISSING -> new byte[0];
            case FileMode.TYPE_GITLINK -> TreeEntry.submoduleText(id.name());
            default -> reader.open(id, Constants.OBJ_BLOB).getCachedBytes(MAX_BYTES);
        };
    }
}
