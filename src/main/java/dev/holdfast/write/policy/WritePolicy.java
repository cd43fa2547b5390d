package dev.holdfast.write.policy;

import dev.holdfast.write.request.WriteResult.Refusal;
import io.smallrye.mutiny.Uni;
import java.util.List;

/**
 * One rule about who may change which ref. Every bean of this type judges every change that a caller submits, whichever feature
 * it comes through. Pins and their releases are not judged.
 * Policies run after the objects have been copied and before the lease is taken, so a slow one holds up no other write.
 */
public interface WritePolicy {
    /** The {@code @Priority} of a policy that needs nothing but the submission. Higher priorities judge first. */
    int LOCAL = 300;

    /** The priority of a policy that asks PostgreSQL or a replica. */
    int STORED = 200;

    /** The priority of a policy that asks another service, which should hear only of changes that Holdfast itself allows. */
    int EXTERNAL = 100;

    /** Gives the changes that this rule refuses. To refuse the request as a whole, fail with a problem. There may be no change left to judge. */
    Uni<List<Refusal>> judge(Proposal proposal);
}
