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
 * The files that differ between two trees, with their paths as {@link TreePath#octets}. JGit's own scan decodes paths,
 * which loses those that are not UTF-8, and has no bound: a few trees that repeat each other hold billions of files.
 */
final class ChangedFiles {
    private static final int MAX_FILES = 10_000;

    /** The bytes of all the paths that are compared. */
    private static final long MAX_COMPARED_BYTES = 64 << 20;

    private static final int MAX_PATH_BYTES = 4096;

    /** Old trees have any permissions. Git looks only at whether the owner may execute a file, and JGit at these bits too. */
    private static final int EXECUTABLE_FOR_OTHERS = 0b001_001;

    private static final Slot ABSENT = new Slot(FileMode.MISSING, ObjectId.zeroId());

    private final ObjectReader reader;
    private final List<byte[]> only;
    private final Deque<Directory> toCompare = new ArrayDeque<>();
    private final List<FileChange> changes = new ArrayList<>();
    private long comparedBytes;

    private record Slot(FileMode mode, ObjectId id) {
        FileVersion at(String path) {
            return equals(ABSENT) ? FileVersion.ABSENT : new FileVersion(path, mode, id);
        }
    }

    private record Directory(String prefix, int depth, Slot before, Slot after) {}

    private ChangedFiles(ObjectReader reader, List<byte[]> only) {
        this.reader = reader;
        this.only = only;
    }

    static List<FileChange> between(ObjectReader reader, @Nullable ObjectId from, ObjectId to, TreePath only)
            throws IOException {
        ChangedFiles scan = new ChangedFiles(reader, only.names());
        scan.toCompare.push(new Directory(
                "", 0, from == null ? ABSENT : new Slot(FileMode.TREE, from), new Slot(FileMode.TREE, to)));
        while (!scan.toCompare.isEmpty()) {
            scan.compare(scan.toCompare.pop());
        }
        return scan.changes;
    }

    static Problem tooLarge(String what) {
        return ErrorCode.TOO_LARGE.because(
                "The diff " + what + ". Ask for a part of it with `path`, or fetch the commits with git.");
    }

    /** Both lists are sorted. A file and a directory of one name sort apart, so each meets nothing on the other side. */
    private void compare(Directory directory) throws IOException {
        CanonicalTreeParser before = open(directory.before());
        CanonicalTreeParser after = open(directory.after());
        while (!before.eof() || !after.eof()) {
            int order = before.eof() ? 1 : after.eof() ? -1 : before.pathCompare(after);
            byte[] name = Trees.name(order <= 0 ? before : after);
            visit(directory, name, order <= 0 ? take(before) : ABSENT, order >= 0 ? take(after) : ABSENT);
        }
    }

    private void visit(Directory parent, byte[] name, Slot before, Slot after) {
        int pathBytes = parent.prefix().length() + name.length;
        comparedBytes += pathBytes + Constants.OBJECT_ID_LENGTH;
        if (comparedBytes > MAX_COMPARED_BYTES) {
            throw tooLarge("touches too many directories");
        }
        int depth = parent.depth();
        if ((before.id().equals(after.id())
                        && before.mode().getBits() == after.mode().getBits())
                || (depth < only.size() && !Arrays.equals(name, only.get(depth)))) {
            return;
        }
        if (pathBytes > MAX_PATH_BYTES) {
            throw tooLarge("has a path of over " + MAX_PATH_BYTES + " bytes");
        }
        String path = parent.prefix() + TreePath.of(name).octets();
        if (before.mode().getObjectType() == Constants.OBJ_TREE || after.mode().getObjectType() == Constants.OBJ_TREE) {
            toCompare.push(new Directory(path + "/", depth + 1, before, after));
        } else if (depth + 1 >= only.size()) {
            changes.add(new FileChange(before.at(path), after.at(path)));
        }
        if (changes.size() + toCompare.size() > MAX_FILES) {
            throw tooLarge("changes over " + MAX_FILES + " files");
        }
    }

    private CanonicalTreeParser open(Slot directory) throws IOException {
        return directory.equals(ABSENT) ? new CanonicalTreeParser() : Trees.open(reader, directory.id());
    }

    private static Slot take(CanonicalTreeParser entries) {
        Slot side = new Slot(
                FileMode.fromBits(entries.getEntryRawMode() & ~EXECUTABLE_FOR_OTHERS), entries.getEntryObjectId());
        entries.next(1);
        return side;
    }
}
