package dev.holdfast.feature.history.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.feature.history.Trees;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.treewalk.CanonicalTreeParser;
import org.jspecify.annotations.Nullable;

/**
 * Looks up a fixed set of paths in one commit after another. Each directory on the way remembers the wanted entries of the tree that it
 * read last. So a tree is read once for all the paths in it, and not again while the commits leave it alone.
 */
final class DirectoryCache {
    private static final int BYTES_PER_NODE = 300;

    private final ReadContext read;
    private final Node root = new Node(null);

    /** A wanted path, or a directory on the way to one. */
    static final class Node {
        private final @Nullable Node parent;
        private final Map<String, Node> children = new HashMap<>();

        /** What the parent's {@link #loaded} tree has under this name. */
        private Trees.@Nullable Entry entry;

        /** The tree that the children's entries come from. Null stands for no directory. */
        private @Nullable ObjectId loaded;

        private Node(@Nullable Node parent) {
            this.parent = parent;
        }
    }

    DirectoryCache(ReadContext read) {
        this.read = read;
    }

    /** All paths must be added before the first is looked up. */
    Node add(TreePath path) {
        Node node = root;
        for (byte[] name : path.names()) {
            Node directory = node;
            node = directory.children.computeIfAbsent(new String(name, ISO_8859_1), absent -> {
                read.memory().take(BYTES_PER_NODE);
                return new Node(directory);
            });
        }
        return node;
    }

    /** What the commit with this root tree has at the path, or null. */
    Trees.@Nullable Entry find(ObjectId rootTree, Node path) throws IOException {
        load(root, rootTree);
        if (path.parent != root) {
            Deque<Node> directories = new ArrayDeque<>();
            for (Node above = path.parent; above != null && above != root; above = above.parent) {
                directories.push(above);
            }
            for (Node directory : directories) {
                Trees.Entry entry = directory.entry;
                load(directory, entry != null && entry.isDirectory() ? entry.id() : null);
            }
        }
        return path.entry;
    }

    private void load(Node directory, @Nullable ObjectId tree) throws IOException {
        if (Objects.equals(directory.loaded, tree)) {
            return;
        }
        directory.loaded = tree;
        directory.children.values().forEach(child -> child.entry = null);
        if (tree == null) {
            return;
        }
        int missing = directory.children.size();
        for (CanonicalTreeParser entries = Trees.open(read.reader(), tree);
                missing > 0 && !entries.eof();
                entries.next(1)) {
            Node child = directory.children.get(
                    new String(entries.getEntryPathBuffer(), 0, entries.getNameLength(), ISO_8859_1));
            if (child != null && child.entry == null) {
                child.entry = Trees.entry(entries);
                missing--;
            }
        }
    }
}
