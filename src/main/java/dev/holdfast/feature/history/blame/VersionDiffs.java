package dev.holdfast.feature.history.blame;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.diff.LineDiff;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;

/**
 * Compares versions of a file as {@code git blame} does, which takes even a binary file for lines. Most versions are compared twice, as a
 * parent and then as a child, so those that were used last are kept. Not thread-safe.
 */
final class VersionDiffs {
    /** The limit on each version. It is also the size up to which a renamed file is recognized after an edit. */
    private static final int MAX_FILE_BYTES = 2 << 20;

    private static final int MAX_KEPT_BYTES = 2 * MAX_FILE_BYTES;
    private static final int MAX_KEPT_VERSIONS = 64;

    /** What a line takes in a {@link RawText} and in the tables of a diff. */
    private static final int BYTES_PER_LINE = 48;

    /** Git compares the ends of two versions in blocks of this size. */
    private static final int TAIL_BLOCK = 1024;

    private final ReadContext read;
    private final Map<ObjectId, byte[]> kept = new LinkedHashMap<>(16, 0.75f, true);
    private int keptBytes;

    VersionDiffs(ReadContext read) {
        this.read = read;
    }

    int lines(Version version) throws IOException {
        byte[] content = content(version);
        int lines = 0;
        for (int i = 0; i < content.length; i++) {
            if (content[i] == '\n' || i == content.length - 1) {
                lines++;
            }
        }
        return lines;
    }

    List<Edit> between(Version parent, Version child) throws IOException {
        byte[] after = content(child);
        byte[] before = content(parent);
        int tail = ignoredTail(before, after);
        RawText a = new RawText(Arrays.copyOf(before, before.length - tail));
        RawText b = new RawText(Arrays.copyOf(after, after.length - tail));
        long needed = before.length + after.length + (long) BYTES_PER_LINE * (a.size() + b.size());
        read.memory().take(needed);
        List<Edit> edits = new LineDiff().between(a, b);
        read.memory().giveBack(needed);
        return edits;
    }

    /**
     * How many bytes at the end of both versions Git keeps out of the diff: the whole lines within the whole blocks that are equal. That
     * saves time, but it also decides between equally good diffs, because a hunk cannot slide into those lines.
     */
    private static int ignoredTail(byte[] a, byte[] b) {
        int tail = 0;
        while (tail + TAIL_BLOCK <= Math.min(a.length, b.length) && sameBlock(a, a.length - tail, b, b.length - tail)) {
            tail += TAIL_BLOCK;
        }
        while (tail > 0) {
            if (a[a.length - tail--] == '\n') {
                break;
            }
        }
        return tail;
    }

    private static boolean sameBlock(byte[] a, int endA, byte[] b, int endB) {
        return Arrays.equals(a, endA - TAIL_BLOCK, endA, b, endB - TAIL_BLOCK, endB);
    }

    private byte[] content(Version version) throws IOException {
        byte[] content = kept.get(version.blob());
        if (content == null) {
            content = load(version);
            keep(version.blob(), content);
        }
        return content;
    }

    private byte[] load(Version version) throws IOException {
        ObjectLoader blob = read.reader().open(version.blob(), Constants.OBJ_BLOB);
        if (blob.getSize() > MAX_FILE_BYTES) {
            throw ErrorCode.TOO_LARGE.because("The file is over 2 MiB in commit "
                    + read.history().id(version.commit()).name() + ". Fetch the commits, and blame it with git.");
        }
        return blob.getCachedBytes(MAX_FILE_BYTES);
    }

    private void keep(ObjectId blob, byte[] content) {
        Iterator<byte[]> oldestFirst = kept.values().iterator();
        while (keptBytes + content.length > MAX_KEPT_BYTES || kept.size() >= MAX_KEPT_VERSIONS) {
            int freed = oldestFirst.next().length;
            oldestFirst.remove();
            keptBytes -= freed;
            read.memory().giveBack(freed);
        }
        read.memory().take(content.length);
        keptBytes += content.length;
        kept.put(blob, content);
    }
}
