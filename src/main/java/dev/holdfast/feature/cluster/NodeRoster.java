package dev.holdfast.feature.cluster;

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
 * The nodes as the reconciler judges them.
 *
 * @param healthy those that answer
 * @param staying those that may keep replicas: they are not draining, and have not been away for too long
 * @param disks changes when a node joins, is forgotten, or comes back with a new disk
 */
record NodeRoster(Map<String, String> virtualStorages, Set<String> healthy, Set<String> staying, Set<UUID> disks) {
    /** After an outage of the database or the whole cluster, the others get this long to be heard from again. */
    private static final Duration ROLL_CALL = Duration.ofMinutes(1);

    static NodeRoster of(Collection<Node> members, Duration replaceAfter, Duration watchedFor) {
        boolean canJudge = watchedFor.compareTo(Collections.min(List.of(replaceAfter, ROLL_CALL))) >= 0;
        Predicate<Node> gone =
                node -> canJudge && node.silent() && node.silentFor().compareTo(replaceAfter) >= 0;
        return new NodeRoster(
                members.stream().collect(Collectors.toMap(Node::name, Node::virtualStorage)),
                names(members, Node::healthy),
                names(members, node -> !node.draining() && !gone.test(node)),
                members.stream().map(Node::diskId).collect(Collectors.toSet()));
    }

    /** The nodes that can take a new replica now. */
    List<String> open() {
        return healthy.stream().filter(staying::contains).sorted().toList();
    }

    List<String> open(String virtualStorage) {
        return open().stream()
                .filter(node -> virtualStorage.equals(virtualStorages.get(node)))
                .toList();
    }

    /** The node that looks for work. Two that disagree on it for a moment only ask for the same jobs. */
    boolean leads(String node) {
        return healthy.stream().min(Comparator.naturalOrder()).equals(Optional.of(node));
    }

    private static Set<String> names(Collection<Node> members, Predicate<Node> which) {
        return members.stream().filter(which).map(Node::name).collect(Collectors.toSet());
    }
}
