package dev.holdfast.feature.history.commits;

import dev.holdfast.disk.graph.History;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import dev.holdfast.feature.history.Trees.Entry;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;

/**
 * Tells whether two commits differ at one path. As in Git, only files count: directories with different IDs are the same if they differ
 * only in empty directories, or in how a mode is spelled.
 */
final class PathComparer {
    /** A missing path has no files, like an empty directory. */
    private static final Entry NOTHING = new Entry(FileMode.TREE, ObjectId.zeroId());

    private static final int MAX_REMEMBERED = 4096;
    private static final int BYTES_PER_ITEM = 200;

    private final ReadContext read;
    private final History history;
    private final byte[] path;
    private final List<TreePath> names;

    /** A commit is compared with its parents and with its children, and this saves reading its trees for each. */
    private final Map<Lookup, Entry> remembered = new HashMap<>();

    private record Lookup(ObjectId directory, int depth) {}

    private record Directories(ObjectId one, ObjectId other) {}

    PathComparer(ReadContext read, TreePath path) throws IOException {
        this.read = read;
        this.history = read.history();
        this.path = path.bytes();
        this.names = path.names().stream().map(TreePath::of).toList();
    }

    /** False if the commit certainly does not differ from its first parent. This reads no tree. */
    boolean mayChange(int commit) throws IOException {
        return history.mayChange(commit, path);
    }

    boolean existsIn(int commit) throws IOException {
        return differs(NOTHING, root(commit));
    }

    boolean differs(int commit, int other) throws IOException {
        return differs(root(commit), root(other));
    }

    private Entry root(int commit) throws IOException {
        return new Entry(FileMode.TREE, history.tree(commit));
    }

    private boolean differs(Entry root, Entry otherRoot) throws IOException {
        Entry one = root;
        Entry other = otherRoot;
        for (int depth = 0; depth < names.size() && !one.equals(other); depth++) {
            one = child(one, depth);
            other = child(other, depth);
        }
        if (one.equals(other)) {
            return false;
        }
        return !one.isDirectory() || !other.isDirectory() || anyFileDiffers(new Directories(one.id(), other.id()));
    }

    private Entry child(Entry parent, int depth) throws IOException {
        if (!parent.isDirectory() || parent.equals(NOTHING)) {
            return NOTHING;
        }
        Lookup lookup = new Lookup(parent.id(), depth);
        Entry child = remembered.get(lookup);
        if (child == null) {
            child = Trees.find(read.reader(), parent.id(), names.get(depth)).orElse(NOTHING);
            if (remembered.size() == MAX_REMEMBERED) {
                remembered.clear();
                read.memory().giveBack((long) MAX_REMEMBERED * BYTES_PER_ITEM);
            }
            read.memory().take(BYTES_PER_ITEM);
            remembered.put(lookup, child);
        }
        return child;
    }

    /** Each pair of directories is compared once, because a few trees can repeat each other into billions of empty directories. */
    private boolean anyFileDiffers(Directories top) throws IOException {
        Set<Directories> met = new HashSet<>();
        Deque<Directories> toCompare = new ArrayDeque<>(List.of(top));
        boolean differs = false;
        while (!differs && !toCompare.isEmpty()) {
            Directories next = toCompare.pop();
            CanonicalTreeParser one = open(next.one());
            CanonicalTreeParser other = open(next.other());
            while (!differs && !(one.eof() && other.eof())) {
                int order = one.eof() ? 1 : other.eof() ? -1 : one.pathCompare(other);
                if (order == 0 && one.idEqual(other) && one.getEntryFileMode().equals(other.getEntryFileMode())) {
                    one.next(1);
                    other.next(1);
                    continue;
                }
                Entry left = order <= 0 ? take(one) : NOTHING;
                Entry right = order >= 0 ? take(other) : NOTHING;
                differs = !left.isDirectory() || !right.isDirectory();
                Directories below = new Directories(left.id(), right.id());
                if (!differs && met.add(below)) {
                    read.memory().take(BYTES_PER_ITEM);
                    toCompare.push(below);
                }
            }
        }
        read.memory().giveBack((long) met.size() * BYTES_PER_ITEM);
        return differs;
    }

    private CanonicalTreeParser open(ObjectId directory) throws IOException {
        return directory.equals(NOTHING.id()) ? new CanonicalTreeParser() : Trees.open(read.reader(), directory);
    }

    private static Entry take(CanonicalTreeParser entries) {
        Entry entry = new Entry(entries.getEntryFileMode(), entries.getEntryObjectId());
        entries.next(1);
        return entry;
    }
}
