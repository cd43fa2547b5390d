package dev.holdfast.feature.cluster;

import dev.holdfast.model.ReplicaState;
import dev.holdfast.replication.repair.SoundCopyCheck;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Replica;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;

/**
 * The decision on which nodes should hold one repository's replicas. It is a pure function of the placement and the roster.
 *
 * @param keepers the replicas that stay, at most as many as the replication factor
 * @param vacancies how many replicas to add
 * @param candidates the nodes that could take a new replica, unless they have a tombstone for the repository
 * @param surplus the replicas that may go now. There are none until enough keepers are current voters on healthy nodes
 */
record Assignment(List<Replica> keepers, int vacancies, List<String> candidates, List<Replica> surplus) {

    /**
     * Nothing changes while a replica is ahead, because an operator must decide. The exception is a replica that is ahead although it was
     * never copied: somebody else's directory lies in its place, which only rules out that node.
     */
    static Assignment of(Placement placement, NodeRoster roster) {
        if (placement.replicas().stream()
                .anyMatch(replica -> replica.state() == ReplicaState.AHEAD && replica.seeded())) {
            return new Assignment(List.of(), 0, List.of(), List.of());
        }
        int factor = placement.repository().replicationFactor();
        Predicate<Replica> serves = roster.serves(placement);
        List<Replica> keepers = placement.replicas().stream()
                .filter(replica -> roster.staying().contains(replica.node()) && replica.state() != ReplicaState.AHEAD)
                .sorted(bestFirst(placement, roster))
                .limit(factor)
                .toList();
        List<String> candidates = roster.eligible(placement.repository().name().virtualStorage()).stream()
                .filter(node -> placement.on(node).isEmpty())
                .toList();
        boolean canCopy = placement.replicas().stream().anyMatch(serves);
        boolean enough = keepers.stream().filter(serves.and(Replica::voting)).count() == factor;
        int vacancies = canCopy ? Math.min(factor - keepers.size(), candidates.size()) : 0;
        List<Replica> surplus = placement.replicas().stream()
                .filter(replica -> enough && !keepers.contains(replica))
                .toList();
        return new Assignment(keepers, vacancies, candidates, surplus);
    }

    /** The nodes of keepers that were being given up, and are wanted again. */
    List<String> reinstated() {
        return nodes(keepers, keeper -> !keeper.assigned());
    }

    /** The nodes of surplus replicas that have yet to lose their vote. */
    List<String> retired() {
        return nodes(surplus, Replica::assigned);
    }

    /** The nodes of surplus replicas that hold a copy. Such a copy may be worth more than a keeper with undetected damage. */
    List<String> surplusCopies() {
        return nodes(surplus, Replica::seeded);
    }

    /** The keepers that must still be verified before a copy that was marked surplus at the given time may lose its vote or be removed. */
    List<String> unverifiedSince(Instant decided) {
        return nodes(keepers, keeper -> !SoundCopyCheck.verifiedSince(keeper, decided));
    }

    private static List<String> nodes(List<Replica> replicas, Predicate<Replica> which) {
        return replicas.stream().filter(which).map(Replica::node).toList();
    }

    /** The sort is stable, so among equally good replicas the primary stays. */
    private static Comparator<Replica> bestFirst(Placement placement, NodeRoster roster) {
        return Comparator.comparing((Replica replica) -> !roster.healthy().contains(replica.node()))
                .thenComparing(replica -> replica.state() != ReplicaState.SOUND)
                .thenComparing(replica -> !replica.voting())
                .thenComparing(replica -> !placement.isCurrent(replica));
    }
}
