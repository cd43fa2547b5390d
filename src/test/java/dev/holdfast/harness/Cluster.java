package dev.holdfast.harness;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Nodes named {@code a}, {@code b}, {@code c} and so on, on one fresh database. */
public final class Cluster implements AutoCloseable {
    public static final String SECRET = "cluster-secret-of-the-tests";

    private final Stores stores;
    private final Consumer<Node> setup;
    private final List<Node> nodes = new CopyOnWriteArrayList<>();

    private Cluster(Stores stores, Consumer<Node> setup) {
        this.stores = stores;
        this.setup = setup;
    }

    public static Cluster start(int size) {
        return start(size, node -> {});
    }

    /** Before a node starts, {@code setup} changes its settings; {@code HOLDFAST_NODE_URL} may name a {@link Proxy} */
    public static Cluster start(int size, Consumer<Node> setup) {
        return start(Stores.fresh(), size, setup);
    }

    /** Starts the nodes side by side, and waits for all. */
    public static Cluster start(Stores stores, int size, Consumer<Node> setup) {
        Cluster cluster = new Cluster(stores, setup);
        try {
            for (int i = 0; i < size; i++) {
                cluster.add().launch();
            }
            cluster.nodes.forEach(Node::awaitStarted);
            return cluster;
        } catch (RuntimeException | AssertionError e) {
            cluster.close();
            throw e;
        }
    }

    /** One more node, not yet started. */
    public Node add() {
        Node node = Node.on(stores).env("HOLDFAST_NODE_NAME", Character.toString('a' + nodes.size()));
        node.env("HOLDFAST_NODE_URL", node.directUrl()).env("HOLDFAST_CLUSTER_SECRET", SECRET);
        setup.accept(node);
        nodes.add(node);
        return node;
    }

    public List<Node> nodes() {
        return List.copyOf(nodes);
    }

    public Node node(int index) {
        return nodes.get(index);
    }

    public Node node(String name) {
        return nodes.stream()
                .filter(node -> node.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    public Stores stores() {
        return stores;
    }

    @Override
    public void close() {
        nodes.forEach(Node::close);
    }
}
