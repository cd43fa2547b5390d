package dev.holdfast.write.prepare;

import dev.holdfast.model.ObjectType;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Placement;
import java.util.List;
import java.util.Map;

/**
 * What Prepare found out about a batch's objects. An object that is neither durable nor doubtful is missing.
 *
 * @param nodes the nodes whose replicas hold every durable object. They are a majority
 * @param durable the objects that a majority of the replicas holds
 * @param doubtful the objects that exist, or may exist, but could not be brought to a majority; each with the reason
 */
public record PreparedBatch(
        Placement placement, List<String> nodes, Map<Sha, ObjectType> durable, Map<Sha, Problem> doubtful) {
    /** The nodes whose replicas should have prepared, and did not. */
    public List<String> stragglers() {
        return placement.nodes(replica ->
                replica.assigned() && replica.state() != ReplicaState.AHEAD && !nodes.contains(replica.node()));
    }

    /** Whether a replica that the catalog has as missing has prepared, which shows that its directory is back. */
    public boolean foundMissingReplica() {
        return placement.nodes(replica -> replica.state() == ReplicaState.MISSING).stream()
                .anyMatch(nodes::contains);
    }

    /** Whether every replica is sound, votes, and has prepared. */
    public boolean everywhere() {
        return placement.replicas().stream()
                .allMatch(replica ->
                        replica.voting() && replica.state() == ReplicaState.SOUND && nodes.contains(replica.node()));
    }
}
