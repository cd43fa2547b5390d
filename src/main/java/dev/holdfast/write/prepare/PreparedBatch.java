package dev.holdfast.write.prepare;

import dev.holdfast.model.ObjectType;
import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Placement;
import java.util.List;
import java.util.Map;

/**
 * What Prepare found. An object that is neither durable nor doubtful is missing.
 *
 * @param nodes the replicas that hold every durable object. They are a majority
 * @param durable the objects that a majority holds
 * @param doubtful objects that exist, or may, but could not be brought to a majority, and why
 */
public record PreparedBatch(Placement placement, List<String> nodes, Map<Sha, ObjectType> durable, Map<Sha, Problem> doubtful) {
    /** Whether every replica is sound, votes, and has prepared. */
    public boolean everywhere() {
        return placement.replicas().stream()
                .allMatch(replica ->
                        replica.voting() && replica.state() == ReplicaState.SOUND && nodes.contains(replica.node()));
    }
}
