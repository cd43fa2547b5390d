package dev.holdfast.feature.history.diff;

import static dev.holdfast.feature.history.Trees.Entry.ABSENT;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.feature.history.Trees.Entry;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;
import org.jspecify.annotations.Nullable;

/**
 * A scan for the files that differ between two trees. Paths are kept as {@link TreePath#octets}. JGit's own scan would lose paths that are
 * not UTF-8. It also has no limit, and a few trees that repeat each other can hold billions of files.
 */
final class ChangedFiles {
    static final int MAX_FILES = 100_000;

    /** The limit on the total size of the paths and IDs that one scan compares. */
    private static final long MAX_COMPARED_BYTES = 64 << 20;

    /** A change without its path, with its places in the tables that find renames. */
    private static final int BYTES_PER_CHANGE = 400;

    private final ReadContext read;
    private final ScopedClaim memory;
    private final Wanted wanted;
    private final List<byte[]> pathFilter;
    private final Deque<Directory> toCompare = new ArrayDeque<>();
    private final List<FileChange> changes = new ArrayList<>();
    private long comparedBytes;
    private int mostHeld;
    private @Nullable String exceeded;

    /** Which changes a scan collects, and how many it may find. */
    record Wanted(TreePath path, boolean onlyDeleted, int maxFiles) {
        static Wanted below(TreePath path, int maxFiles) {
            return new Wanted(path, false, maxFiles);
        }

        static Wanted all() {
            return below(new TreePath(""), MAX_FILES);
        }

        static Wanted deleted() {
            return new Wanted(new TreePath(""), true, MAX_FILES);
        }
    }

    private record Directory(String prefix, int depth, Entry before, Entry after) {}

    private ChangedFiles(ReadContext read, ScopedClaim memory, Wanted wanted) {
        this.read = read;
        this.memory = memory;
        this.wanted = wanted;
        this.pathFilter = wanted.path().names();
    }

    /** Scans until it is done or has passed a limit. A null {@code from} stands for the empty tree. */
    static ChangedFiles scan(ReadContext read, ScopedClaim memory, @Nullable ObjectId from, ObjectId to, Wanted wanted)
            throws IOException {
        ChangedFiles scan = new ChangedFiles(read, memory, wanted);
        scan.toCompare.push(new Directory(
                "", 0, from == null ? ABSENT : new Entry(FileMode.TREE, from), new Entry(FileMode.TREE, to)));
        while (scan.isWithinLimits() && !scan.toCompare.isEmpty()) {
            scan.compare(scan.toCompare.pop());
        }
        return scan;
    }

    boolean isWithinLimits() {
        return exceeded == null;
    }

    /** In no particular order. Fails with {@code too_large} if the scan passed a limit. */
    List<FileChange> changes() {
        if (exceeded != null) {
            throw tooLarge(exceeded);
        }
        return changes;
    }

    static Problem tooLarge(String what) {
        return ErrorCode.TOO_LARGE.because(
                "The diff " + what + ". Ask for a part of it with `path`, or fetch the commits with git.");
    }

    /** Merges the two sorted lists of entries. A file and a directory of the same name sort apart, so they are never paired. */
    private void compare(Directory directory) throws IOException {
        CanonicalTreeParser before = open(directory.before());
        CanonicalTreeParser after = open(directory.after());
        while (isWithinLimits() && !(before.eof() && after.eof())) {
            int order = before.eof() ? 1 : after.eof() ? -1 : before.pathCompare(after);
            CanonicalTreeParser named = order <= 0 ? before : after;
            comparedBytes += directory.prefix().length() + named.getNameLength() + Constants.OBJECT_ID_LENGTH;
            if (comparedBytes > MAX_COMPARED_BYTES) {
                exceeded = "touches too many directories";
            } else if (order == 0 && before.idEqual(after) && before.getEntryRawMode() == after.getEntryRawMode()) {
                before.next(1);
                after.next(1);
            } else {
                byte[] name = Trees.name(named);
                visit(directory, name, order <= 0 ? take(before) : ABSENT, order >= 0 ? take(after) : ABSENT);
            }
        }
    }

    private void visit(Directory parent, byte[] name, Entry before, Entry after) {
        int depth = parent.depth();
        if ((before.id().equals(after.id())
                        && before.mode().getBits() == after.mode().getBits())
                || (depth < pathFilter.size() && !Arrays.equals(name, pathFilter.get(depth)))
                || (wanted.onlyDeleted() && before.equals(ABSENT))) {
            return;
        }
        String path = parent.prefix() + TreePath.of(name).octets();
        if (path.length() > TreePath.MAX_BYTES) {
            exceeded = "has a path of over " + TreePath.MAX_BYTES + " bytes";
        } else if (before.isDirectory() || after.isDirectory()) {
            toCompare.push(new Directory(path + "/", depth + 1, before, after));
        } else if (depth + 1 >= pathFilter.size() && (!wanted.onlyDeleted() || after.equals(ABSENT))) {
            changes.add(new FileChange(version(path, before), version(path, after)));
        }
        int held = changes.size() + toCompare.size();
        if (held > wanted.maxFiles()) {
            exceeded = "changes over " + wanted.maxFiles() + " files";
        } else if (held > mostHeld) {
            mostHeld = held;
            memory.take(BYTES_PER_CHANGE + path.length());
        }
    }

    private static FileVersion version(String path, Entry entry) {
        return entry.equals(ABSENT) ? FileVersion.ABSENT : new FileVersion(path, entry.mode(), entry.id());
    }

    private CanonicalTreeParser open(Entry directory) throws IOException {
        return directory.equals(ABSENT) ? new CanonicalTreeParser() : Trees.open(read.reader(), directory.id());
    }

    private static Entry take(CanonicalTreeParser entries) {
        Entry side = Trees.entry(entries);
        entries.next(1);
        return side;
    }
}
