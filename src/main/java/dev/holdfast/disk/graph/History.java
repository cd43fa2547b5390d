package dev.holdfast.disk.graph;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.limits.MemoryClaim;
import io.netty.util.collection.IntObjectHashMap;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraph;
import org.eclipse.jgit.lib.AnyObjectId;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.jspecify.annotations.Nullable;

/**
 * A replica's commits, for one piece of work. They come from the commit graph, else from the {@link CommitCache}, else from the objects. A
 * commit is known by a number. The numbers count up from 0 as commits are met, so a walk can keep its marks in a {@code BitSet} or an array.
 * They mean nothing to another instance. Not thread-safe.
 */
public final class History {
    /** A node with its parents and its slots in the tables, and a few words for the marks of the walk that asked for it. */
    private static final int BYTES_PER_NODE = 128;

    /** The limit is run, and memory is claimed, once in this many steps. */
    private static final int BATCH = 256;

    /**
     * A filter costs more than comparing one path does, and pays off only in later reads. So one piece of work computes this many at most,
     * and the next one goes on from there.
     */
    private static final int MAX_NEW_FILTERS = 2000;

    private static final int OUTSIDE_GRAPH = -1;

    private final ObjectReader reader;
    private final @Nullable StoredGraph graph;
    private final CommitCache.Section cache;
    private final MemoryClaim memory;
    private final Runnable limit;
    private final List<Node> nodes = new ArrayList<>();
    private final IntObjectHashMap<Node> byPosition = new IntObjectHashMap<>();
    private final Map<ObjectId, Node> outsideGraph = new HashMap<>();
    private int steps;
    private long unclaimed;
    private int newFilters;
    private byte[] lastPath = {};
    private HashedPath lastHashedPath = new HashedPath(lastPath);

    /** The parents, the date and the level are set by {@link #loaded}. Outside the graph, the level may stay 0 until it is asked for. */
    private static final class Node {
        final int number;
        final int position;
        final @Nullable ObjectId id;
        int @Nullable [] parents;
        long date;
        int level;

        @Nullable
        ParsedCommit parsed;

        Node(int number, int position, @Nullable ObjectId id) {
            this.number = number;
            this.position = position;
            this.id = id;
        }
    }

    /** {@code limit} is run now and then, and throws to stop the work. */
    public History(
            ObjectReader reader,
            Optional<StoredGraph> graph,
            CommitCache.Section cache,
            MemoryClaim memory,
            Runnable limit) {
        this.reader = reader;
        this.graph = graph.orElse(null);
        this.cache = cache;
        this.memory = memory;
        this.limit = limit;
    }

    /** The number of a commit that is in the replica. */
    public int commit(AnyObjectId id) {
        int position = graph == null ? OUTSIDE_GRAPH : graph.position(id);
        return position >= 0
                ? numberAt(position)
                : outsideGraph.computeIfAbsent(id.copy(), absent -> add(OUTSIDE_GRAPH, absent)).number;
    }

    public ObjectId id(int commit) {
        Node node = nodes.get(commit);
        return node.id != null ? node.id : graph().id(node.position);
    }

    public ObjectId tree(int commit) throws IOException {
        Node node = nodes.get(commit);
        return node.position == OUTSIDE_GRAPH
                ? parsed(node).tree()
                : graph().data(node.position).getTree();
    }

    /** The caller must not change the array. */
    public int[] parents(int commit) throws IOException {
        step();
        return requireNonNull(loaded(commit).parents);
    }

    /** The committer's date as {@link CommitDates} reads it, so compare it unsigned. */
    public long date(int commit) throws IOException {
        Node node = loaded(commit);
        return node.date == StoredGraph.UNKNOWN_DATE ? parsed(node).date() : node.date;
    }

    /** 1 for a commit without parents, and otherwise one more than its highest parent. Unlike a date, it is never skewed. */
    public int level(int commit) throws IOException {
        Node node = loaded(commit);
        if (node.level == 0) {
            computeLevels(node);
        }
        return node.level;
    }

    /** As {@link #mayChange(int, HashedPath)}, for a walk that asks about the same path again and again. */
    public boolean mayChange(int commit, byte[] path) throws IOException {
        if (!Arrays.equals(path, lastPath)) {
            lastPath = path.clone();
            lastHashedPath = new HashedPath(path);
        }
        return mayChange(commit, lastHashedPath);
    }

    /**
     * False if the commit certainly has the same files at and below this path as its first parent, or as the empty tree if it has no
     * parent. True if they may differ. As in {@code git log}, a directory without any file is the same as none.
     */
    public boolean mayChange(int commit, HashedPath path) throws IOException {
        step();
        Node node = nodes.get(commit);
        if (node.position != OUTSIDE_GRAPH) {
            return graph().mayChange(node.position, path);
        }
        byte[] filter = parsed(node).filter();
        if (filter == null && newFilters < MAX_NEW_FILTERS) {
            newFilters++;
            int[] parents = parents(commit);
            filter = PathFilters.between(reader, parents.length == 0 ? null : tree(parents[0]), tree(commit));
            claim(filter.length);
            remember(node, parsed(node).withFilter(filter));
        }
        return filter == null || path.mayBeIn(filter, 0, filter.length);
    }

    private Node loaded(int commit) throws IOException {
        Node node = nodes.get(commit);
        if (node.parents == null) {
            if (node.position == OUTSIDE_GRAPH) {
                loadFromObject(node);
            } else {
                loadFromGraph(node);
            }
        }
        return node;
    }

    private void loadFromGraph(Node node) {
        CommitGraph.CommitData data = graph().data(node.position);
        int[] positions = data.getParents();
        int[] parents = new int[positions.length];
        for (int i = 0; i < parents.length; i++) {
            parents[i] = numberAt(positions[i]);
        }
        claim((long) Integer.BYTES * parents.length);
        node.parents = parents;
        node.date = graph().date(data);
        node.level = data.getGeneration();
    }

    private void loadFromObject(Node node) throws IOException {
        ParsedCommit parsed = parsed(node);
        node.parents = parsed.parents().stream().mapToInt(this::commit).toArray();
        node.date = parsed.date();
        node.level = parsed.level();
    }

    private ParsedCommit parsed(Node node) throws IOException {
        if (node.parsed != null) {
            return node.parsed;
        }
        ObjectId id = id(node.number);
        ParsedCommit parsed = cache.get(id);
        if (parsed == null) {
            parsed = ParsedCommit.read(reader, id);
            cache.put(id, parsed);
        }
        // The cache may drop its entry while this work still holds it.
        claim(parsed.bytes());
        node.parsed = parsed;
        return parsed;
    }

    /** Goes down to the commits whose levels are known. A commit stays on the stack until all its parents have theirs. */
    private void computeLevels(Node start) throws IOException {
        Deque<Node> stack = new ArrayDeque<>(List.of(start));
        while (!stack.isEmpty()) {
            Node node = stack.element();
            if (node.level != 0) {
                stack.pop();
                continue;
            }
            int waiting = stack.size();
            int highest = 0;
            for (int number : parents(node.number)) {
                Node parent = loaded(number);
                highest = Math.max(highest, parent.level);
                if (parent.level == 0) {
                    stack.push(parent);
                }
            }
            if (stack.size() == waiting) {
                node.level = highest + 1;
                remember(node, parsed(node).withLevel(node.level));
            }
        }
    }

    private void remember(Node node, ParsedCommit parsed) {
        node.parsed = parsed;
        cache.put(id(node.number), parsed);
    }

    private int numberAt(int position) {
        Node node = byPosition.get(position);
        if (node == null) {
            node = add(position, null);
            byPosition.put(position, node);
        }
        return node.number;
    }

    private Node add(int position, @Nullable ObjectId id) {
        claim(BYTES_PER_NODE);
        Node node = new Node(nodes.size(), position, id);
        nodes.add(node);
        return node;
    }

    private void claim(long bytes) {
        unclaimed += bytes;
        if (unclaimed >= BATCH * BYTES_PER_NODE) {
            memory.take(unclaimed);
            unclaimed = 0;
        }
    }

    private void step() {
        if (steps++ % BATCH == 0) {
            limit.run();
        }
    }

    private StoredGraph graph() {
        return requireNonNull(graph);
    }
}
