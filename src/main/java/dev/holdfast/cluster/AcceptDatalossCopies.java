package dev.holdfast.cluster;

import dev.holdfast.catalog.Repository;
import dev.holdfast.nodes.Membership;
import dev.holdfast.nodes.Node;
import dev.holdfast.replicas.Disks;
import dev.holdfast.replicas.Gathering;
import dev.holdfast.storage.LocalReplica;
import dev.holdfast.storage.Stamp;
import dev.holdfast.storage.Storage;
import dev.holdfast.storage.Storages;
import dev.holdfast.storage.Target;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Finds a repository's copies as they are on the disks, whatever the catalog says of them. */
@Singleton
public class AcceptDatalossCopies implements Storage.CallHandler<AcceptDatalossCopies.ReadStamp, Stamp> {
    private final Storages storages;
    private final Membership membership;
    private final Disks disks;

    AcceptDatalossCopies(Storages storages, Membership membership, Disks disks) {
        this.storages = storages;
        this.membership = membership;
        this.disks = disks;
    }

    /** Fails unless the node has a copy. */
    @Storage.WireName("ReadStamp")
    public record ReadStamp(Target target) implements Storage.Call<Stamp> {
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
        return disks.call(call.target(), LocalReplica::stamp);
    }

    /** The generation on each node that can be reached and has a copy. */
    Uni<Map<String, Long>> of(Repository repository) {
        List<String> nodes = membership.members().stream()
                .filter(node -> node.virtualStorage().equals(repository.name().virtualStorage()))
                .map(Node::name)
                .toList();
        return Gathering.ask(
                        nodes,
                        node -> storages.of(node)
                                .call(new ReadStamp(repository.target()))
                                .map(stamp -> stamp.version().generation()))
                .until(tally -> tally.waiting().stream().noneMatch(membership::healthy))
                .map(tally -> new TreeMap<>(tally.answers()));
    }
}
