package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.http.Page;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;

/**
 * Visits everything below a directory in the order of {@code git ls-tree -r -t}: each directory comes just before its content. Not
 * thread-safe.
 *
 * <p>Only the trees on the way to the current entry are held, and only they are read to resume at a {@link #position}. A few trees that
 * repeat each other can stand for billions of files, so the caller must bound what it keeps. The read's limit bounds the time.
 */
public final class TreeScan {
    /** Keeps a {@link #position} short enough for a URL. */
    private static final int MAX_DEPTH = 512;

    private static final Pattern INDEX = Pattern.compile("[0-9a-z]{1,4}");

    private final ReadContext read;

    /** The open directories, with the innermost last. Empty once the scan has ended. */
    private final Deque<Directory> open = new ArrayDeque<>();

    private boolean enterNext;

    private static final class Directory {
        final String prefix;
        final CanonicalTreeParser entries;
        final long claimed;
        int index = -1;

        Directory(String prefix, CanonicalTreeParser entries, long claimed) {
            this.prefix = prefix;
            this.entries = entries;
            this.claimed = claimed;
        }

        boolean advance() {
            if (index++ >= 0) {
                entries.next(1);
            }
            return !entries.eof();
        }
    }

    /** Begins before the first entry of {@code tree}, which the commit has at {@code directory}. */
    public TreeScan(ReadContext read, TreePath directory, ObjectId tree) throws IOException {
        this.read = read;
        enter(directory, tree);
    }

    /**
     * Moves a new scan to the entry that had this {@link #position}, as if {@link #next} had just arrived there. The position may come
     * from a client: one that the tree does not have is refused as a bad cursor.
     */
    public void seek(String position) throws IOException {
        for (String index : position.split("\\.", -1)) {
            if (!INDEX.matcher(index).matches()) {
                throw Page.badCursor();
            }
            if (enterNext) {
                enter(path(), id());
            } else if (open.getLast().index >= 0) {
                throw Page.badCursor();
            }
            for (int left = Integer.parseInt(index, Character.MAX_RADIX); left >= 0; left--) {
                if (!open.getLast().advance()) {
                    throw Page.badCursor();
                }
            }
            enterNext = isDirectory();
        }
    }

    /** Moves to the next entry, and returns false if there is none. Fails with {@code too_large} if directories are nested too deep. */
    public boolean next() throws IOException {
        if (enterNext) {
            enter(path(), id());
        }
        while (!open.isEmpty() && !open.getLast().advance()) {
            read.memory().giveBack(open.removeLast().claimed);
        }
        enterNext = !open.isEmpty() && isDirectory();
        return !open.isEmpty();
    }

    /** Leaves out the content of the current entry, if it is a directory. */
    public void skipContent() {
        enterNext = false;
    }

    /** The current entry's index in each open directory, in base 36 and with dots between. It means the same on every replica. */
    public String position() {
        return open.stream()
                .map(directory -> Integer.toString(directory.index, Character.MAX_RADIX))
                .collect(Collectors.joining("."));
    }

    /** The current entry's path from the commit's root. Fails with {@code too_large} if it is too long. */
    public TreePath path() {
        Directory directory = open.getLast();
        String path = directory.prefix + new String(name(), ISO_8859_1);
        if (path.length() > TreePath.MAX_BYTES) {
            throw ErrorCode.TOO_LARGE.because(
                    "A path in this directory is over " + TreePath.MAX_BYTES + " bytes. Fetch the commit with git.");
        }
        return new TreePath(path);
    }

    public byte[] name() {
        return Trees.name(open.getLast().entries);
    }

    public FileMode mode() {
        return Trees.mode(open.getLast().entries);
    }

    public ObjectId id() {
        return open.getLast().entries.getEntryObjectId();
    }

    public boolean isDirectory() {
        return FileMode.TREE.equals(open.getLast().entries.getEntryRawMode());
    }

    private void enter(TreePath directory, ObjectId tree) throws IOException {
        if (open.size() == MAX_DEPTH) {
            throw ErrorCode.TOO_LARGE.because(
                    "The directories here are nested more than " + MAX_DEPTH + " deep. Fetch the commit with git.");
        }
        byte[] content = Trees.content(read.reader(), tree);
        read.memory().take(content.length);
        CanonicalTreeParser entries = new CanonicalTreeParser();
        entries.reset(content);
        open.addLast(new Directory(directory.isRoot() ? "" : directory.octets() + "/", entries, content.length));
    }
}
