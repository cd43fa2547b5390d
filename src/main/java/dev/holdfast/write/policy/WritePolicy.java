package dev.holdfast.write.policy;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.write.request.WriteResult.Refusal;
import io.smallrye.mutiny.Uni;
import java.util.List;

/**
 * One rule about who may change which ref. Every bean of this type judges every change that a caller submits, whichever feature
 * it comes through. Pins and their releases are not judged.
 * Policies run after the objects have been copied and before the lease is taken, so a slow one holds up no other write.
 */
public interface WritePolicy {
    /** Gives the changes that this rule refuses. To refuse the request as a whole, fail with a problem. */
    Uni<List<Refusal>> judge(Caller caller, RepositoryId repository, List<RefChange> changes);
}
