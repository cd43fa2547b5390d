package dev.holdfast.write;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.ignoringFailure;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.write.policy.PolicyChain;
import dev.holdfast.write.policy.WritePolicy;
import dev.holdfast.write.prepare.ForkCopier;
import dev.holdfast.write.prepare.ObjectSpreader;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;

/**
 * The one entrance to the write path. Any feature may call it, on any node. A change of refs takes three steps:
 *
 * <ol>
 *   <li>Its objects are copied to a majority of the replicas. Nothing is locked meanwhile, so the copy may take as long as it needs.
 *   <li>The {@linkplain WritePolicy policies} judge it.
 *   <li>It is handed to the repository's {@link Primary}.
 * </ol>
 *
 * Features differ only in how they come by their objects, which they say with an {@link ObjectSource}.
 */
@Singleton
public class RefUpdates {
    private final Catalog catalog;
    private final Membership membership;
    private final ForkCopier forkCopier;
    private final ObjectSpreader spreader;
    private final PolicyChain policies;
    private final PrimaryRouter router;

    RefUpdates(
            Catalog catalog,
            Membership membership,
            ForkCopier forkCopier,
            ObjectSpreader spreader,
            PolicyChain policies,
            PrimaryRouter router) {
        this.catalog = catalog;
        this.membership = membership;
        this.forkCopier = forkCopier;
        this.spreader = spreader;
        this.policies = policies;
        this.router = router;
    }

    /**
     * Changes refs by compare-and-set. A change that is refused is part of the result, and is no failure.
     *
     * @param atomic whether the refusal of one change refuses all
     */
    public Uni<WriteResult> submit(
            Caller caller, RepositoryId id, List<RefChange> changes, boolean atomic, ObjectSource objects) {
        return copyToMajority(id, new Write.ChangeRefs(changes, atomic, objects, caller.name()))
                .chain(() -> policies.judge(caller, id, changes, atomic))
                .chain(judgement -> router.submit(
                                id, new Write.ChangeRefs(judgement.allowed(), atomic, objects, caller.name()))
                        .map(result -> result.alsoRefusing(judgement.refusals())));
    }

    /**
     * Brings keep-around refs in line with pins. No policy applies, since the right to make or release a pin is checked when its
     * owner asks. Objects that lie in a fork are copied by Prepare, which gives up on a long copy after some seconds.
     */
    public Uni<WriteResult> submitPins(RepositoryId id, Write.OfPins write) {
        return router.submit(id, write);
    }

    /**
     * As {@link #submitPins}, but it first copies the objects from the fork, however long that takes. If the copy fails, the
     * write still keeps the commits that are here, and Prepare meets the same failure for the others.
     */
    public Uni<WriteResult> copyAndSubmitPins(RepositoryId id, Write.OfPins write) {
        return ignoringFailure(copyToMajority(id, write)).chain(() -> submitPins(id, write));
    }

    private Uni<Void> copyToMajority(RepositoryId id, Write write) {
        List<Sha> needed = write.neededObjects();
        RepositoryId fork = write.source().fork();
        String receiver = write.source().receiver();
        if (fork != null) {
            return forkCopier.copy(fork, id, needed);
        }
        if (receiver == null || !membership.clustered() || needed.isEmpty()) {
            return done();
        }
        return catalog.placement(id).chain(into -> spreader.toMajority(into, needed, into.target(), receiver));
    }
}
