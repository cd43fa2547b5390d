package dev.holdfast.disk.graph;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.util.RawParseUtils;
import org.jspecify.annotations.Nullable;

/**
 * What the commit graph would say of a commit, but taken from the objects.
 *
 * @param level 0 until a read has needed it
 * @param filter the changed-path filter, or null until a read has needed it
 */
@SuppressWarnings("ArrayRecordComponent")
record ParsedCommit(ObjectId tree, List<ObjectId> parents, long date, int level, byte @Nullable [] filter) {
    private static final byte[] PARENT = Constants.encodeASCII("parent ");

    static ParsedCommit read(ObjectReader reader, AnyObjectId id) throws IOException {
        byte[] raw = reader.open(id, Constants.OBJ_COMMIT).getCachedBytes(Integer.MAX_VALUE);
        List<ObjectId> parents = new ArrayList<>();
        for (int line = RawParseUtils.nextLF(raw, 0);
                RawParseUtils.match(raw, line, PARENT) >= 0;
                line = RawParseUtils.nextLF(raw, line)) {
            parents.add(ObjectId.fromString(raw, line + PARENT.length));
        }
        return new ParsedCommit(
                ObjectId.fromString(raw, "tree ".length()), List.copyOf(parents), CommitDates.of(raw), 0, null);
    }

    ParsedCommit withLevel(int found) {
        return new ParsedCommit(tree, parents, date, found, filter);
    }

    ParsedCommit withFilter(byte[] found) {
        return new ParsedCommit(tree, parents, date, level, found);
    }

    /** About how much of the heap this takes. */
    int bytes() {
        return 120 + 40 * parents.size() + (filter == null ? 0 : filter.length);
    }
}
