package dev.holdfast.feature.history;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;

/** Finds a path in many commits. Commits share most of their trees, so it remembers what each tree has under a name. Not thread-safe. */
public final class PathLookup {
    /** The memory starts afresh at this size. A walk seldom comes back to a tree that it left long ago. */
    private static final int MAX_BYTES = 1 << 20;

    /** An entry of the map, without the name. */
    private static final int BYTES_PER_STEP = 250;

    private final ReadContext read;
    private final Map<Step, Optional<Trees.Entry>> known = new HashMap<>();
    private int bytes;

    private record Step(ObjectId tree, String name) {}

    public PathLookup(ReadContext read) {
        this.read = read;
    }

    /** As {@link Trees#find}. */
    public Optional<Trees.Entry> find(ObjectId root, TreePath path) throws IOException {
        read.checkLimit();
        Optional<Trees.Entry> entry = directory(root);
        for (String name : path.octets().split("/", -1)) {
            entry = child(entry, name);
        }
        return entry;
    }

    /** Whether the tree has a file at or below the path. */
    public boolean hasFiles(ObjectId root, TreePath path) throws IOException {
        return !FileEquality.holds(read, find(root, path).orElse(null), null);
    }

    /** Whether two trees have the same files at the path. It reads no further down than they differ. */
    public boolean isSame(ObjectId root, ObjectId otherRoot, TreePath path) throws IOException {
        Optional<Trees.Entry> one = directory(root);
        Optional<Trees.Entry> other = directory(otherRoot);
        for (String name : path.octets().split("/", -1)) {
            if (one.equals(other)) {
                return true;
            }
            one = child(one, name);
            other = child(other, name);
        }
        return FileEquality.holds(read, one.orElse(null), other.orElse(null));
    }

    private static Optional<Trees.Entry> directory(ObjectId tree) {
        return Optional.of(new Trees.Entry(FileMode.TREE, tree));
    }

    private Optional<Trees.Entry> child(Optional<Trees.Entry> parent, String name) throws IOException {
        return parent.isPresent() && parent.get().isDirectory()
                ? take(new Step(parent.get().id(), name))
                : Optional.empty();
    }

    private Optional<Trees.Entry> take(Step step) throws IOException {
        if (known.containsKey(step)) {
            return known.get(step);
        }
        if (bytes > MAX_BYTES) {
            known.clear();
            read.memory().giveBack(bytes);
            bytes = 0;
        }
        int size = BYTES_PER_STEP + step.name().length();
        read.memory().take(size);
        bytes += size;
        Optional<Trees.Entry> entry = Trees.find(read.reader(), step.tree(), new TreePath(step.name()));
        known.put(step, entry);
        return entry;
    }
}
