package dev.holdfast.feature.history;

import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;
import org.eclipse.jgit.errors.LargeObjectException;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;

/** Opens Git trees for reading, within a limit on their size. */
public final class Trees {
    /** A tree is parsed in memory. This limit allows about 300,000 entries. */
    private static final int MAX_BYTES = 16 << 20;

    private Trees() {}

    public static CanonicalTreeParser open(ObjectReader reader, ObjectId tree) throws IOException {
        CanonicalTreeParser entries = new CanonicalTreeParser();
        try {
            entries.reset(reader.open(tree, Constants.OBJ_TREE).getCachedBytes(MAX_BYTES));
        } catch (LargeObjectException.ExceedsLimit e) {
            throw ErrorCode.TOO_LARGE.because(
                    "The list of a directory's entries is over 16 MiB. Fetch the commit with git.");
        }
        return entries;
    }

    public static byte[] name(CanonicalTreeParser entry) {
        byte[] name = new byte[entry.getNameLength()];
        entry.getName(name, 0);
        return name;
    }
}
