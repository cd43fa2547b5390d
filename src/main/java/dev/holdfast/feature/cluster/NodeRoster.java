package dev.holdfast.feature.cluster;

import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import dev.holdfast.store.nodes.Node;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * A snapshot of the cluster's nodes, for deciding where replicas belong.
 *
 * @param healthy the nodes whose heartbeats arrive
 * @param staying the nodes that may keep replicas: they are not draining, and have not been away for too long
 * @param disks the disks' IDs, which make the roster differ when a node joins, is forgotten, or comes back with a new disk
 */
record NodeRoster(Map<String, String> virtualStorages, Set<String> healthy, Set<String> staying, Set<UUID> disks) {
    /** After an outage of the database or the whole cluster, no node counts as gone until it has had this long to send a heartbeat. */
    private static final Duration TIME_TO_REPORT_BACK = Duration.ofMinutes(1);

    static NodeRoster of(Collection<Node> members, Duration replaceAfter, Duration watchedFor) {
        boolean canJudge = watchedFor.compareTo(Collections.min(List.of(replaceAfter, TIME_TO_REPORT_BACK))) >= 0;
        Predicate<Node> gone =
                node -> canJudge && node.silent() && node.silentFor().compareTo(replaceAfter) >= 0;
        return new NodeRoster(
                members.stream().collect(Collectors.toMap(Node::name, Node::virtualStorage)),
                names(members, Node::healthy),
                names(members, node -> !node.draining() && !gone.test(node)),
                members.stream().map(Node::diskId).collect(Collectors.toSet()));
    }

    /** The nodes that can take a new replica now. */
    List<String> eligible() {
        return healthy.stream().filter(staying::contains).sorted().toList();
    }

    List<String> eligible(String virtualStorage) {
        return eligible().stream()
                .filter(node -> virtualStorage.equals(virtualStorages.get(node)))
                .toList();
    }

    /** Whether the node is the one that enqueues the reconciler's jobs. If two nodes briefly both lead, they only enqueue the same jobs. */
    boolean leads(String node) {
        return healthy.stream().min(Comparator.naturalOrder()).equals(Optional.of(node));
    }

    /** Tests whether a replica can serve reads now: it is current, and its node is healthy. */
    Predicate<Replica> serves(Placement placement) {
        return replica -> placement.isCurrent(replica) && healthy.contains(replica.node());
    }

    private static Set<String> names(Collection<Node> members, Predicate<Node> which) {
        return members.stream().filter(which).map(Node::name).collect(Collectors.toSet());
    }
}
