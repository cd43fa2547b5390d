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

/** Finds the objects from which a missing or damaged object can be reached. Each object is read only once. Not thread-safe. */
public final class IncompleteObjects {
    private final ObjectIdOwnerMap<Node> nodes = new ObjectIdOwnerMap<>();
    private final SortedSet<ObjectId> unreadable = new TreeSet<>();
    private final ObjectReader reader;
    private final ObjectIdSet complete;
    private final boolean readBlobs;

    private static final class Node extends ObjectIdOwnerMap.Entry {
        private int type = ObjectReader.OBJ_ANY;
        private boolean entered;
        private boolean incomplete;

        Node(AnyObjectId id) {
            super(id);
        }
    }

    /** An object on the depth-first walk's current path, with the links that the walk has yet to follow from it. */
    private record Step(Node node, Deque<Node> links) {}

    /**
     * @param complete objects that are known to be complete, and are not read again
     * @param readBlobs false if every blob that the reader has is known to be readable
     */
    public IncompleteObjects(ObjectReader reader, ObjectIdSet complete, boolean readBlobs) {
        this.reader = reader;
        this.complete = complete;
        this.readBlobs = readBlobs;
    }

    /** Whether the object is unreadable, or reaches an unreadable object. */
    public boolean isIncomplete(AnyObjectId root) {
        if (complete.contains(root)) {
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
            if (node.type != Constants.OBJ_BLOB || readBlobs || !reader.has(node)) {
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
            if (readBlobs) {
                object.copyTo(OutputStream.nullOutputStream());
            }
            return;
        }
        ObjectLinks.visit(object.getType(), object.getCachedBytes(Integer.MAX_VALUE), (id, type) -> {
            if (!complete.contains(id)) {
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
