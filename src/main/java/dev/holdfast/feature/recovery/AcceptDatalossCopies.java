package dev.holdfast.feature.recovery;

import dev.holdfast.disk.Stamp;
import dev.holdfast.disk.replica.OpenReplica;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.peer.ClusterStorage;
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

/** The search for a repository's copies on every node's disk, whatever the catalog says about them. */
@Singleton
class AcceptDatalossCopies implements Storage.CallHandler<AcceptDatalossCopies.ReadStamp, Stamp> {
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
    record ReadStamp(ReplicaTarget target) implements Storage.Call<Stamp> {}

    @Override
    public Uni<Stamp> handle(ReadStamp call) {
        return localReplicas.call(call.target(), OpenReplica::stamp);
    }

    /** The generation of the copy on each node that answers and has one. Unhealthy nodes are asked, but not waited for. */
    Uni<Map<String, Long>> generations(Repository repository) {
        List<String> nodes = membership.members().stream()
                .filter(node -> node.virtualStorage().equals(repository.name().virtualStorage()))
                .map(Node::name)
                .toList();
        return storages.ask(nodes, new ReadStamp(repository.target())).map(tally -> {
            Map<String, Long> generations = new TreeMap<>();
            tally.answers()
                    .forEach((node, stamp) ->
                            generations.put(node, stamp.version().generation()));
            return generations;
        });
    }
}
