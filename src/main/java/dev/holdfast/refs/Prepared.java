package dev.holdfast.refs;

import dev.holdfast.catalog.Placement;
import dev.holdfast.problem.Problem;
import dev.holdfast.storage.ObjectType;
import dev.holdfast.storage.ReplicaState;
import dev.holdfast.storage.Sha;
import java.util.List;
import java.util.Map;

/**
 * What Prepare found. An object that is neither durable nor doubtful is missing.
 *
 * @param nodes the replicas that hold every durable object. They are a majority
 * @param durable the objects that a majority holds
 * @param doubtful objects that exist, or may, but could not be brought to a majority, and why
 */
record Prepared(Placement placement, List<String> nodes, Map<Sha, ObjectType> durable, Map<Sha, Problem> doubtful) {
    /** Whether every replica is sound, votes, and has prepared. */
    boolean everywhere() {
        return placement.replicas().stream()
                .allMatch(replica ->
                        replica.voting() && replica.state() == ReplicaState.SOUND && nodes.contains(replica.node()));
    }
}
