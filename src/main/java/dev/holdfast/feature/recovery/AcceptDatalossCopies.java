package dev.holdfast.feature.recovery;

import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.FanOut;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.replication.LocalReplicas;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.nodes.Node;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Finds a repository's copies as they are on the disks, whatever the catalog says of them. */
@Singleton
public class AcceptDatalossCopies implements Storage.CallHandler<AcceptDatalossCopies.ReadStamp, Stamp> {
    private final ClusterStorage storages;
    private final Membership membership;
    private final LocalReplicas localReplicas;

    AcceptDatalossCopies(ClusterStorage storages, Membership membership, LocalReplicas localReplicas) {
        this.storages = storages;
        this.membership = membership;
        this.localReplicas = localReplicas;
    }

    /** Fails unless the node has a copy. */
    @Storage.WireName("ReadStamp")
    public record ReadStamp(ReplicaTarget target) implements Storage.Call<Stamp> {
        @Override
        public Class<Stamp> answerType() {
            return Stamp.class;
        }
    }

    @Override
    public Class<ReadStamp> type() {
        return ReadStamp.class;
    }

    @Override
    public Uni<Stamp> handle(ReadStamp call) {
        return localReplicas.call(call.target(), OpenReplica::stamp);
    }

    /** The generation on each node that can be reached and has a copy. */
    Uni<Map<String, Long>> of(Repository repository) {
        List<String> nodes = membership.members().stream()
                .filter(node -> node.virtualStorage().equals(repository.name().virtualStorage()))
                .map(Node::name)
                .toList();
        return FanOut.ask(
                        nodes,
                        node -> storages.of(node)
                                .call(new ReadStamp(repository.target()))
                                .map(stamp -> stamp.version().generation()))
                .until(tally -> tally.waiting().stream().noneMatch(membership::healthy))
                .map(tally -> new TreeMap<>(tally.answers()));
    }
}
