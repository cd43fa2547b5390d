package dev.holdfast.disk.pack;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.SortedSet;
import java.util.TreeSet;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectIdOwnerMap;
import org.eclipse.jgit.lib.ObjectIdSet;
import org.eclipse.jgit.lib.ObjectLoader;
import org.eclipse.jgit.lib.ObjectReader;

/** Finds the objects whose history is not all there, by one depth-first walk that reads each object once. Not thread-safe. */
public final class IncompleteObjects {
    private final ObjectIdOwnerMap<Node> nodes = new ObjectIdOwnerMap<>();
    private final SortedSet<ObjectId> unreadable = new TreeSet<>();
    private final ObjectReader reader;
    private final ObjectIdSet whole;
    private final boolean readFiles;

    private static final class Node extends ObjectIdOwnerMap.Entry {
        private int type = ObjectReader.OBJ_ANY;
        private boolean entered;
        private boolean incomplete;

        Node(AnyObjectId id) {
            super(id);
        }
    }

    /** An object that has been read, with those of its links that are yet to be judged. */
    private record Step(Node node, Deque<Node> links) {}

    /**
     * What is known to be {@code whole} is not read again.
     *
     * @param readFiles false if a file that the reader has is known to be readable
     */
    public IncompleteObjects(ObjectReader reader, ObjectIdSet whole, boolean readFiles) {
        this.reader = reader;
        this.whole = whole;
        this.readFiles = readFiles;
    }

    /** Whether the object cannot be read, or reaches one that cannot. */
    public boolean isIncomplete(AnyObjectId root) {
        if (whole.contains(root)) {
            return false;
        }
        Node top = node(root);
        Deque<Step> path = new ArrayDeque<>();
        if (!top.entered) {
            path.push(enter(top));
        }
        while (!path.isEmpty()) {
            Step step = path.element();
            Node link = step.links().peek();
            if (link == null) {
                path.pop();
            } else if (link.entered) {
                step.node().incomplete |= step.links().pop().incomplete;
            } else {
                path.push(enter(link));
            }
        }
        return top.incomplete;
    }

    /** The objects that the walks so far have found missing or damaged. */
    public SortedSet<ObjectId> unreadable() {
        return unreadable;
    }

    private Node node(AnyObjectId id) {
        Node known = nodes.get(id);
        return known != null ? known : nodes.addIfAbsent(new Node(id));
    }

    private Step enter(Node node) {
        Step step = new Step(node, new ArrayDeque<>(2));
        node.entered = true;
        try {
            if (node.type != Constants.OBJ_BLOB || readFiles || !reader.has(node)) {
                read(step);
            }
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            node.incomplete = true;
            unreadable.add(node);
        }
        return step;
    }

    private void read(Step step) throws IOException {
        ObjectLoader object = reader.open(step.node(), step.node().type);
        if (object.getType() == Constants.OBJ_BLOB) {
            if (readFiles) {
                object.copyTo(OutputStream.nullOutputStream());
            }
            return;
        }
        ObjectLinks.visit(object.getType(), object.getCachedBytes(Integer.MAX_VALUE), (id, type) -> {
            if (!whole.contains(id)) {
                Node link = node(id);
                if (!link.entered) {
                    link.type = type;
                }
                if (!link.entered || link.incomplete) {
                    step.links().push(link);
                }
            }
        });
    }
}
