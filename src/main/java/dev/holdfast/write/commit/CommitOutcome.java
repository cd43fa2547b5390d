package dev.holdfast.write.commit;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.platform.async.Batcher.Answers;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.write.prepare.PreparedBatch;
import dev.holdfast.write.request.WriteResult;
import java.util.List;
import java.util.Optional;

/** How the Commit step ended. */
public sealed interface CommitOutcome {
    /** The repository changed after Prepare, so nothing was stored. The batch has to be prepared again. */
    record Overtaken() implements CommitOutcome {}

    /**
     * The batch has been decided and stored.
     *
     * @param before the repository as Commit found it
     * @param after the repository afterwards. If no ref changed, its version is the same as before
     * @param answers what to tell each write of the batch
     */
    record Committed(
            PreparedBatch prepared,
            Repository before,
            ReplicaTarget after,
            List<RefChange> changes,
            Answers<WriteResult> answers)
            implements CommitOutcome {
        private static final int FEW = 256;

        /** Whether the replicas may write the refs a little later: all have the objects, and only a few keep-around refs change. */
        public boolean mayDeferRefs() {
            return prepared.everywhere()
                    && !changes.isEmpty()
                    && changes.size() <= FEW
                    && changes.stream().allMatch(change -> change.name().reserved());
        }

        /** The placement afterwards, if it is known without a query: the batch has changed nothing in it but the generations. */
        public Optional<Placement> placementAfter() {
            return prepared.everywhere() && after.equals(before.target().at(after.version()))
                    ? Optional.of(new Placement(before, prepared.placement().replicas()).at(after.version()))
                    : Optional.empty();
        }
    }
}
