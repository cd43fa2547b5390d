package dev.holdfast.write;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Batcher.Answers;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.write.policy.PolicyChain;
import dev.holdfast.write.policy.PolicyChain.Judgement;
import dev.holdfast.write.policy.WritePolicy;
import dev.holdfast.write.prepare.ForkCopier;
import dev.holdfast.write.prepare.ObjectSpreader;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.PrimaryCall;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.Write;
import dev.holdfast.write.request.WriteResult;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.stream.Stream;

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
    private final Primary primary;

    RefUpdates(
            Catalog catalog,
            Membership membership,
            ForkCopier forkCopier,
            ObjectSpreader spreader,
            PolicyChain policies,
            PrimaryRouter router,
            Primary primary) {
        this.catalog = catalog;
        this.membership = membership;
        this.forkCopier = forkCopier;
        this.spreader = spreader;
        this.policies = policies;
        this.router = router;
        this.primary = primary;
    }

    /** Changes refs by compare-and-set. A change that is refused is part of the result, and is no failure. */
    public Uni<WriteResult> submit(Submission submission) {
        RepositoryId id = submission.repository();
        return copyToMajority(id, submission.toWrite(submission.changes()))
                .chain(() -> policies.judge(submission))
                .chain(judgement -> judgement.refusesAll()
                        ? just(judgement.asResult())
                        : handOver(id, submission.toWrite(judgement.allowed()))
                                .map(result -> result.alsoRefusing(judgement.refusals())));
    }

    /** For a dry run: has the policies judge the changes, and makes none. The repository must have the objects already. */
    public Uni<WriteResult> judgeOnly(Submission submission) {
        return policies.judge(submission).map(Judgement::asResult);
    }

    /** Runs a feature's call on the repository's primary, which is where its writes can share a queue. The call must itself submit them. */
    public <C extends PrimaryCall<T>, T> Uni<T> onPrimary(C call, Storage.CallHandler<C, T> localHandler) {
        return router.submit(call, localHandler);
    }

    /**
     * As {@link #submit}, for a series of atomic submissions in which each may build on the one before. They concern one repository, and
     * have their objects from one source. They are decided in order, by this node, so the caller should have come here by {@link
     * #onPrimary}. The series ends with the first submission that a policy refuses, so there may be fewer answers than submissions.
     */
    public Uni<Answers<WriteResult>> submitInOrder(List<Submission> series) {
        Submission first = series.get(0);
        List<RefChange> all =
                series.stream().flatMap(each -> each.changes().stream()).toList();
        return copyToMajority(first.repository(), first.toWrite(all))
                .chain(() -> Uni.join()
                        .all(series.stream().map(policies::judge).toList())
                        .andFailFast())
                .chain(judgements -> handOverInOrder(series, judgements));
    }

    private Uni<Answers<WriteResult>> handOverInOrder(List<Submission> series, List<Judgement> judgements) {
        int allowed =
                (int) judgements.stream().takeWhile(each -> !each.refusesAll()).count();
        List<Write> writes = series.stream()
                .limit(allowed)
                .<Write>map(each -> each.toWrite(each.changes()))
                .toList();
        Stream<Uni<WriteResult>> refused =
                judgements.stream().skip(allowed).limit(1).map(each -> just(each.asResult()));
        return primary.handleInOrder(series.get(0).repository(), writes)
                .map(made -> new Answers<>(
                        Stream.concat(made.inOrder().stream(), refused).toList()));
    }

    /**
     * Brings keep-around refs in line with pins. No policy applies, since the right to make or release a pin is checked when its
     * owner asks. Objects that lie in a fork are copied by Prepare, which gives up on a long copy after some seconds.
     */
    public Uni<WriteResult> submitPins(RepositoryId id, Write.OfPins write) {
        return handOver(id, write);
    }

    /**
     * As {@link #submitPins}, but it first copies the objects from the fork, however long that takes. If the copy fails, the
     * write still keeps the commits that are here, and Prepare meets the same failure for the others.
     */
    public Uni<WriteResult> copyAndSubmitPins(RepositoryId id, Write.OfPins write) {
        return ignoringFailure(copyToMajority(id, write)).chain(() -> submitPins(id, write));
    }

    private Uni<WriteResult> handOver(RepositoryId id, Write write) {
        return router.submit(new Primary.Submit(id, write), primary);
    }

    private Uni<Void> copyToMajority(RepositoryId id, Write write) {
        List<Sha> needed = write.neededObjects();
        RepositoryId fork = write.source().fork();
        String receiver = write.source().receiver();
        if (fork != null) {
            return forkCopier.copyOrLeaveToPrepare(fork, id, write);
        }
        if (receiver == null || !membership.clustered() || needed.isEmpty()) {
            return done();
        }
        return catalog.placement(id).chain(into -> spreader.toMajority(into, needed, into.target(), receiver));
    }
}
