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
 * Where one repository's replicas belong. It reads and writes nothing.
 *
 * @param keepers the replicas that stay, at most as many as the replication factor
 * @param vacancies how many to add
 * @param candidates the nodes that could take one, unless they have a tombstone for the repository
 * @param surplus the replicas that may go now. There are none unless the keepers are current and enough
 */
record Assignment(List<Replica> keepers, int vacancies, List<String> candidates, List<Replica> surplus) {

    /**
     * A repository with a replica that is ahead of the database waits for an operator. One that is ahead and was never copied
     * is somebody else's directory in its place, which only rules out that node.
     */
    static Assignment of(Placement placement, NodeRoster roster) {
        if (placement.replicas().stream()
                .anyMatch(replica -> replica.state() == ReplicaState.AHEAD && replica.seeded())) {
            return new Assignment(List.of(), 0, List.of(), List.of());
        }
        int factor = placement.repository().replicationFactor();
        Predicate<Replica> serves =
                replica -> placement.isCurrent(replica) && roster.healthy().contains(replica.node());
        List<Replica> keepers = placement.replicas().stream()
                .filter(replica -> roster.staying().contains(replica.node()) && replica.state() != ReplicaState.AHEAD)
                .sorted(bestFirst(placement, roster))
                .limit(factor)
                .toList();
        List<String> candidates = roster.open(placement.repository().name().virtualStorage()).stream()
                .filter(node -> placement.on(node).isEmpty())
                .toList();
        boolean canCopy = placement.replicas().stream().anyMatch(serves);
        boolean enough = keepers.stream().filter(serves.and(Replica::voting)).count() == factor;
        return new Assignment(
                keepers,
                canCopy ? Math.min(factor - keepers.size(), candidates.size()) : 0,
                candidates,
                placement.replicas().stream()
                        .filter(replica -> enough && !keepers.contains(replica))
                        .toList());
    }

    /** Keepers that were to be given up, and are wanted again. */
    List<String> reinstated() {
        return keepers.stream()
                .filter(replica -> !replica.assigned())
                .map(Replica::node)
                .toList();
    }

    /** Surplus replicas that have yet to lose their vote. */
    List<String> retired() {
        return surplus.stream().filter(Replica::assigned).map(Replica::node).toList();
    }

    /** Surplus replicas that have had a copy, and so may be worth more than a keeper that is damaged. */
    List<String> surplusCopies() {
        return surplus.stream().filter(Replica::seeded).map(Replica::node).toList();
    }

    /** The keepers that must pass verification before a copy that was found surplus at that time may lose its vote, or go. */
    List<String> unverifiedSince(Instant decided) {
        return keepers.stream()
                .filter(keeper -> !SoundCopyCheck.verifiedSince(keeper, decided))
                .map(Replica::node)
                .toList();
    }

    /** Equals keep their order, so the primary stays. */
    private static Comparator<Replica> bestFirst(Placement placement, NodeRoster roster) {
        return Comparator.comparing((Replica replica) -> !roster.healthy().contains(replica.node()))
                .thenComparing(replica -> replica.state() != ReplicaState.SOUND)
                .thenComparing(replica -> !replica.voting())
                .thenComparing(replica -> !placement.isCurrent(replica));
    }
}
