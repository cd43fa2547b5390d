package dev.holdfast.feature.adoption;

import static dev.holdfast.platform.async.Unis.done;

import dev.holdfast.feature.adoption.UntrackedDirectories.Found;
import dev.holdfast.feature.adoption.UntrackedDirectories.ListUntracked;
import dev.holdfast.feature.adoption.UntrackedDirectories.Untracked;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.nodes.Node;
import io.smallrye.mutiny.Uni;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The newest copy that other nodes have of each former replica. After a lost database, this node's copy may lack acknowledged writes. Only
 * the newest copy is adopted, so the nodes can take their turns in any order.
 */
final class PeerCopies {
    private static final int PAGE = 10_000;

    private final Map<FormerReplica, Holder> newest = new HashMap<>();

    private record FormerReplica(
            String replicaPath, @Nullable RepositoryId id) {
        FormerReplica(Untracked directory) {
            this(directory.replicaPath(), directory.formerId());
        }
    }

    private record Holder(String node, long generation) {}

    /** Fails unless every peer answers. */
    static Uni<PeerCopies> on(List<Node> peers, ClusterStorage storages) {
        PeerCopies copies = new PeerCopies();
        return Loops.each(peers, peer -> copies.read(peer.name(), storages)).replaceWith(copies);
    }

    void requireNoneNewer(Untracked own) {
        Holder other = newest.get(new FormerReplica(own));
        if (other != null && own.generation() != null && other.generation() > own.generation()) {
            throw Input.invalid(
                    "replica_path",
                    "has a newer copy on the node " + other.node() + ", at generation " + other.generation()
                            + ". Adopt that one");
        }
    }

    private Uni<Void> read(String node, ClusterStorage storages) {
        return Loops.pages(
                after -> storages.run(node, new ListUntracked(after, PAGE), Found.class)
                        .map(Found::directories),
                Untracked::replicaPath,
                page -> done().invoke(() -> page.forEach(directory -> add(node, directory))));
    }

    private void add(String node, Untracked directory) {
        if (directory.generation() != null) {
            newest.merge(
                    new FormerReplica(directory),
                    new Holder(node, directory.generation()),
                    BinaryOperator.maxBy(Comparator.comparingLong(Holder::generation)));
        }
    }
}
