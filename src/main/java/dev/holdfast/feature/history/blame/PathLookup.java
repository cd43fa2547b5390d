package dev.holdfast.feature.history.blame;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;

/** Finds a path in many commits. Commits share most of their trees, so it remembers what each tree has under a name. Not thread-safe. */
final class PathLookup {
    /** The memory starts afresh at this size. A walk seldom comes back to a tree that it left long ago. */
    private static final int MAX_BYTES = 1 << 20;

    /** An entry of the map, without the name. */
    private static final int BYTES_PER_STEP = 250;

    private final ReadContext read;
    private final Map<Step, Optional<Trees.Entry>> known = new HashMap<>();
    private int bytes;

    private record Step(ObjectId tree, String name) {}

    PathLookup(ReadContext read) {
        this.read = read;
    }

    /** As {@link Trees#find}. */
    Optional<Trees.Entry> find(ObjectId root, TreePath path) throws IOException {
        read.checkLimit();
        Optional<Trees.Entry> entry = Optional.of(new Trees.Entry(FileMode.TREE, root));
        for (String name : path.octets().split("/", -1)) {
            if (entry.isEmpty() || !entry.get().isDirectory()) {
                return Optional.empty();
            }
            entry = take(new Step(entry.get().id(), name));
        }
        return entry;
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
