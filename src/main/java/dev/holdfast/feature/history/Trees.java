package dev.holdfast.feature.history;

import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;

/** Opens Git trees for reading, within a limit on their size. */
public final class Trees {
    /** A tree is parsed in memory. This limit allows about 300,000 entries. */
    private static final int MAX_BYTES = 16 << 20;

    private static final int GROUP_OR_OTHERS_MAY_RUN = 0b001_001;

    private Trees() {}

    public static CanonicalTreeParser open(ObjectReader reader, ObjectId tree) throws IOException {
        CanonicalTreeParser entries = new CanonicalTreeParser();
        entries.reset(content(reader, tree));
        return entries;
    }

    /** The tree as Git stores it. The caller must not change the array. */
    public static byte[] content(ObjectReader reader, ObjectId tree) throws IOException {
        ObjectLoader object = reader.open(tree, Constants.OBJ_TREE);
        if (object.getSize() > MAX_BYTES) {
            throw ErrorCode.TOO_LARGE.because(
                    "The list of a directory's entries is over 16 MiB. Fetch the commit with git.");
        }
        return object.getCachedBytes(MAX_BYTES);
    }

    /** A tree's entry without its name. */
    public record Entry(FileMode mode, ObjectId id) {
        /** Stands for no entry at all. */
        public static final Entry ABSENT = new Entry(FileMode.MISSING, ObjectId.zeroId());

        public boolean isDirectory() {
            return mode.getObjectType() == Constants.OBJ_TREE;
        }
    }

    /** What a tree has at a path. The root's entry is the tree itself. Symbolic links are never followed. */
    public static Optional<Entry> find(ObjectReader reader, ObjectId tree, TreePath path) throws IOException {
        Entry entry = new Entry(FileMode.TREE, tree);
        for (byte[] name : path.names()) {
            if (!entry.isDirectory()) {
                return Optional.empty();
            }
            CanonicalTreeParser entries = open(reader, entry.id());
            while (!entries.eof()
                    && !Arrays.equals(entries.getEntryPathBuffer(), 0, entries.getNameLength(), name, 0, name.length)) {
                entries.next(1);
            }
            if (entries.eof()) {
                return Optional.empty();
            }
            entry = entry(entries);
        }
        return Optional.of(entry);
    }

    /** Like {@link #find}, for a path that the request names. */
    public static Entry require(ObjectReader reader, Sha commit, ObjectId tree, TreePath path) throws IOException {
        return find(reader, tree, path)
                .orElseThrow(
                        () -> ErrorCode.NOT_FOUND.because("Commit " + commit + " has nothing at " + path.text() + "."));
    }

    public static Entry entry(CanonicalTreeParser entry) {
        return new Entry(mode(entry), entry.getEntryObjectId());
    }

    /** To Git a file is executable only if its owner may run it. To JGit it is if anyone may. */
    public static FileMode mode(CanonicalTreeParser entry) {
        return FileMode.fromBits(entry.getEntryRawMode() & ~GROUP_OR_OTHERS_MAY_RUN);
    }

    public static byte[] name(CanonicalTreeParser entry) {
        byte[] name = new byte[entry.getNameLength()];
        entry.getName(name, 0);
        return name;
    }
}
