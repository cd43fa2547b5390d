package dev.holdfast.store.catalog;

import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Version;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** A repository and its replicas at one moment. The replicas are in the order in which they become primary. */
public record Placement(Repository repository, List<Replica> replicas) {
    public RepositoryId id() {
        return repository.id();
    }

    public ReplicaTarget target() {
        return repository.target();
    }

    /** This placement as it will be after a write that every replica has prepared. */
    public Placement at(Version next) {
        return new Placement(
                repository.at(next),
                replicas.stream().map(replica -> replica.at(next.generation())).toList());
    }

    public Optional<Replica> on(String node) {
        return replicas.stream().filter(replica -> replica.node().equals(node)).findFirst();
    }

    public boolean isCurrent(Replica replica) {
        return replica.state() == ReplicaState.SOUND && replica.generation() == repository.generation();
    }

    /** Whether some disk has the last write, even in a copy that is damaged or ahead. */
    public boolean hasLastWrite() {
        return replicas.stream()
                .anyMatch(replica ->
                        replica.generation() == repository.generation() || replica.state() == ReplicaState.AHEAD);
    }

    public List<String> nodes(Predicate<Replica> which) {
        return replicas.stream().filter(which).map(Replica::node).toList();
    }

    private int majority() {
        return nodes(Replica::voting).size() / 2 + 1;
    }

    /** Whether these nodes hold a majority of the repository's voters. */
    public boolean isMajority(Collection<String> nodes) {
        return nodes(Replica::voting).stream().filter(nodes::contains).count() >= majority();
    }

    /** The nodes that may be primary, in order: those that are healthy and have a current, assigned replica. */
    public List<String> primaries(Predicate<String> healthy) {
        return nodes(replica -> replica.assigned() && isCurrent(replica) && healthy.test(replica.node()));
    }
}
