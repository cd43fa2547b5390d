package dev.holdfast.feature.history;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;
import org.jspecify.annotations.Nullable;

/**
 * Whether two versions of a path have the same files, which is what "unchanged" means to {@code git log}. Two trees with different IDs
 * can: they may differ only in empty directories, or in how a mode is spelled.
 */
public final class FileEquality {
    private static final int BYTES_PER_PAIR = 200;

    private final ReadContext read;
    private final Deque<Pair> pending = new ArrayDeque<>();

    /** Each pair is compared once, however often the trees repeat it. */
    private final Set<Pair> seen = new HashSet<>();

    /** Two versions of a directory. Null stands for none. */
    private record Pair(@Nullable ObjectId one, @Nullable ObjectId other) {}

    private FileEquality(ReadContext read) {
        this.read = read;
    }

    /** Null stands for nothing at the path. */
    public static boolean holds(ReadContext read, Trees.@Nullable Entry one, Trees.@Nullable Entry other)
            throws IOException {
        return Objects.equals(one, other) || new FileEquality(read).compare(one, other);
    }

    private boolean compare(Trees.@Nullable Entry one, Trees.@Nullable Entry other) throws IOException {
        boolean same = mayBeSame(one, other);
        while (same && !pending.isEmpty()) {
            same = hasSameOwnFiles(pending.pop());
        }
        read.memory().giveBack((long) BYTES_PER_PAIR * seen.size());
        return same;
    }

    /** Compares the files of one directory, and leaves its subdirectories for later. */
    private boolean hasSameOwnFiles(Pair pair) throws IOException {
        CanonicalTreeParser one = open(pair.one());
        CanonicalTreeParser other = open(pair.other());
        while (!one.eof() || !other.eof()) {
            int order = one.eof() ? 1 : other.eof() ? -1 : one.pathCompare(other);
            if (!mayBeSame(order <= 0 ? take(one) : null, order >= 0 ? take(other) : null)) {
                return false;
            }
        }
        return true;
    }

    /** False if a file differs. Directories that differ are queued. */
    private boolean mayBeSame(Trees.@Nullable Entry one, Trees.@Nullable Entry other) {
        if (Objects.equals(one, other)) {
            return true;
        }
        if ((one != null && !one.isDirectory()) || (other != null && !other.isDirectory())) {
            return false;
        }
        Pair pair = new Pair(one == null ? null : one.id(), other == null ? null : other.id());
        if (seen.add(pair)) {
            read.memory().take(BYTES_PER_PAIR);
            pending.push(pair);
        }
        return true;
    }

    private CanonicalTreeParser open(@Nullable ObjectId tree) throws IOException {
        return tree == null ? new CanonicalTreeParser() : Trees.open(read.reader(), tree);
    }

    private static Trees.Entry take(CanonicalTreeParser entries) {
        Trees.Entry entry = Trees.entry(entries);
        entries.next(1);
        return entry;
    }
}
