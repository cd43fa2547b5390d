package dev.holdfast.feature.history.diff;

import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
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
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;
import org.jspecify.annotations.Nullable;

/**
 * A scan for the files that differ between two trees. Paths are kept as {@link TreePath#octets}. JGit's own scan would lose paths that are
 * not UTF-8. It also has no limit, and a few trees that repeat each other can hold billions of files.
 */
final class ChangedFiles {
    private static final int MAX_FILES = 10_000;

    /** The limit on the total size of the paths and IDs that one scan compares. */
    private static final long MAX_COMPARED_BYTES = 64 << 20;

    private static final int MAX_PATH_BYTES = 4096;

    /** Old trees have arbitrary permissions. Git looks only at the owner's execute bit, so these bits are hidden from JGit. */
    private static final int EXECUTABLE_FOR_OTHERS = 0b001_001;

    private static final Entry ABSENT = new Entry(FileMode.MISSING, ObjectId.zeroId());

    private final ObjectReader reader;
    private final List<byte[]> pathFilter;
    private final Deque<Directory> toCompare = new ArrayDeque<>();
    private final List<FileChange> changes = new ArrayList<>();
    private long comparedBytes;

    /** A tree entry without its name. */
    private record Entry(FileMode mode, ObjectId id) {
        FileVersion at(String path) {
            return equals(ABSENT) ? FileVersion.ABSENT : new FileVersion(path, mode, id);
        }
    }

    private record Directory(String prefix, int depth, Entry before, Entry after) {}

    private ChangedFiles(ObjectReader reader, List<byte[]> pathFilter) {
        this.reader = reader;
        this.pathFilter = pathFilter;
    }

    static List<FileChange> between(ObjectReader reader, @Nullable ObjectId from, ObjectId to, TreePath pathFilter)
            throws IOException {
        ChangedFiles scan = new ChangedFiles(reader, pathFilter.names());
        scan.toCompare.push(new Directory(
                "", 0, from == null ? ABSENT : new Entry(FileMode.TREE, from), new Entry(FileMode.TREE, to)));
        while (!scan.toCompare.isEmpty()) {
            scan.compare(scan.toCompare.pop());
        }
        return scan.changes;
    }

    static Problem tooLarge(String what) {
        return ErrorCode.TOO_LARGE.because(
                "The diff " + what + ". Ask for a part of it with `path`, or fetch the commits with git.");
    }

    /** Merges the two sorted lists of entries. A file and a directory of the same name sort apart, so they are never paired. */
    private void compare(Directory directory) throws IOException {
        CanonicalTreeParser before = open(directory.before());
        CanonicalTreeParser after = open(directory.after());
        while (!before.eof() || !after.eof()) {
            int order = before.eof() ? 1 : after.eof() ? -1 : before.pathCompare(after);
            byte[] name = Trees.name(order <= 0 ? before : after);
            visit(directory, name, order <= 0 ? take(before) : ABSENT, order >= 0 ? take(after) : ABSENT);
        }
    }

    private void visit(Directory parent, byte[] name, Entry before, Entry after) {
        int pathBytes = parent.prefix().length() + name.length;
        comparedBytes += pathBytes + Constants.OBJECT_ID_LENGTH;
        if (comparedBytes > MAX_COMPARED_BYTES) {
            throw tooLarge("touches too many directories");
        }
        int depth = parent.depth();
        if ((before.id().equals(after.id())
                        && before.mode().getBits() == after.mode().getBits())
                || (depth < pathFilter.size() && !Arrays.equals(name, pathFilter.get(depth)))) {
            return;
        }
        if (pathBytes > MAX_PATH_BYTES) {
            throw tooLarge("has a path of over " + MAX_PATH_BYTES + " bytes");
        }
        String path = parent.prefix() + TreePath.of(name).octets();
        if (before.mode().getObjectType() == Constants.OBJ_TREE || after.mode().getObjectType() == Constants.OBJ_TREE) {
            toCompare.push(new Directory(path + "/", depth + 1, before, after));
        } else if (depth + 1 >= pathFilter.size()) {
            changes.add(new FileChange(before.at(path), after.at(path)));
        }
        if (changes.size() + toCompare.size() > MAX_FILES) {
            throw tooLarge("changes over " + MAX_FILES + " files");
        }
    }

    private CanonicalTreeParser open(Entry directory) throws IOException {
        return directory.equals(ABSENT) ? new CanonicalTreeParser() : Trees.open(reader, directory.id());
    }

    private static Entry take(CanonicalTreeParser entries) {
        Entry side = new Entry(
                FileMode.fromBits(entries.getEntryRawMode() & ~EXECUTABLE_FOR_OTHERS), entries.getEntryObjectId());
        entries.next(1);
        return side;
    }
}
