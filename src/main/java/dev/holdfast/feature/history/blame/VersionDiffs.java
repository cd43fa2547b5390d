package dev.holdfast.feature.history.blame;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.diff.lines.LineDiff;
import dev.holdfast.feature.history.diff.lines.TextLines;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;

/**
 * Compares versions of a file as {@code git blame} does, which takes even a binary file for lines. Most versions are compared twice, as a
 * parent and then as a child, so those that were used last are kept. Not thread-safe.
 */
final class VersionDiffs {
    /** The limit on each version.  */
    private static final int MAX_FILE_BYTES = 2 << 20;

    /** Enough for both sides of any diff. */
    private static final int MAX_KEPT_BYTES = 2 * MAX_FILE_BYTES;

    private static final int MAX_KEPT_VERSIONS = 64;

    private final ReadContext read;
    private final Map<ObjectId, Content> kept = new LinkedHashMap<>(16, 0.75f, true);
    private int keptBytes;

    @SuppressWarnings("ArrayRecordComponent")
    private record Content(byte[] bytes, int lines) {}

    VersionDiffs(ReadContext read) {
        this.read = read;
    }

    int lines(FileAtCommit version) throws IOException {
        return content(version).lines();
    }

    /** Each pair gets a {@link LineDiff} of its own, so that its edits do not depend on which other pairs a page has needed. */
    List<Edit> between(FileAtCommit parent, FileAtCommit child) throws IOException {
        read.checkLimit();
        Content after = content(child);
        Content before = content(parent);
        long needed = (long) LineDiff.BYTES_PER_LINE * (before.lines() + after.lines());
        read.memory().take(needed);
        List<Edit> edits = new LineDiff().withoutContext(before.bytes(), after.bytes());
        read.memory().giveBack(needed);
        return edits;
    }

    private Content content(FileAtCommit version) throws IOException {
        Content content = kept.get(version.blob());
        if (content == null) {
            byte[] bytes = load(version);
            makeRoom(bytes.length);
            content = new Content(bytes, (int) TextLines.count(bytes));
            kept.put(version.blob(), content);
        }
        return content;
    }

    private byte[] load(FileAtCommit version) throws IOException {
        ObjectLoader blob = read.reader().open(version.blob(), Constants.OBJ_BLOB);
        if (blob.getSize() > MAX_FILE_BYTES) {
            throw ErrorCode.TOO_LARGE.because("The file is over 2 MiB in commit "
                    + read.history().id(version.commit()).name() + ". Fetch the commits, and blame it with git.");
        }
        return blob.getCachedBytes(MAX_FILE_BYTES);
    }

    private void makeRoom(int bytes) {
        Iterator<Content> oldestFirst = kept.values().iterator();
        while (keptBytes + bytes > MAX_KEPT_BYTES || kept.size() >= MAX_KEPT_VERSIONS) {
            int freed = oldestFirst.next().bytes().length;
            oldestFirst.remove();
            keptBytes -= freed;
            read.memory().giveBack(freed);
        }
        read.memory().take(bytes);
        keptBytes += bytes;
    }
}
