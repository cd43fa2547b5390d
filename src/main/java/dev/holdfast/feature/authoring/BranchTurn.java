package dev.holdfast.feature.authoring;

import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.authoring.CommitChainHandler.Chain;
import dev.holdfast.feature.authoring.CommitChainHandler.MakeChain;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.async.Batcher.Answers;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.refs.RefLookup;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.prepare.ObjectHolder;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * Lands some edits of one branch, in order. It goes in rounds, and one round is enough unless something is refused or another writer
 * moves the branch:
 *
 * <ol>
 *   <li>Read the branch's tip.
 *   <li>Have a replica make a chain of commits on that tip, one for each edit.
 *   <li>Submit each link of the chain to the write path, as a compare-and-set in its own caller's name.
 *   <li>Answer the edits. Those that were built on a link which did not land go into the next round: see {@link TurnProgress}.
 * </ol>
 */
@Singleton
class BranchTurn {

    private final Catalog catalog;
    private final RefLookup refs;
    private final ReadRouter reads;
    private final RefUpdates refUpdates;
    private final ObjectHolder holder;
    private final Idempotency idempotency;

    BranchTurn(
            Catalog catalog,
            RefLookup refs,
            ReadRouter reads,
            RefUpdates refUpdates,
            ObjectHolder holder,
            Idempotency idempotency) {

        this.catalog = catalog;
        this.refs = refs;
        this.reads = reads;
        this.refUpdates = refUpdates;
        this.holder = holder;
        this.idempotency = idempotency;
    }

    /** Gives an answer for each edit, and never fails. */
    Uni<Answers<EditOutcome>> run(List<BranchEdit> edits) {
        TurnProgress progress = new TurnProgress(edits, System::nanoTime);
        return Loops.repeatWhile(() -> round(progress).replaceWith(progress), TurnProgress::hasMore)
                .map(over -> progress.answers());
    }

    private Uni<Void> round(TurnProgress progress) {
        List<BranchEdit> edits = progress.nextRound();
        RepositoryId id = edits.get(0).id();
        String branch = edits.get(0).branch().value();
        // The placement is read second, so that a replica at its version has the tip.
        return refs.values(id, List.of(branch), null)
                .chain(values -> catalog.placement(id).chain(placement -> {
                    MakeChain request = new MakeChain(
                            placement.target(),
                            UUID.randomUUID(),
                            values.get(branch),
                            edits,
                            placement.repository().quotaBytes());
                    return reads.result(placement, request, Chain.class)
                            .chain(chain -> holder.renewing(
                                    chain.node(),
                                    request.target(),
                                    request.hold(),
                                    land(request, chain).invoke(links -> progress.record(chain.outcomes(), links))));
                }))
                .replaceWithVoid()
                .onFailure()
                .recoverWithUni(failure -> done().invoke(() -> progress.recordFailure(Problem.of(failure))));
    }

    /** Tells what became of each link. Fails only before anything has been handed to the primary. */
    private Uni<List<LinkFate>> land(MakeChain request, Chain chain) {
        List<Submission> links = links(request, chain);
        if (links.isEmpty()) {
            return just(List.of());
        }
        return refUpdates
                .submitInOrder(links)
                .chain(answers -> fates(links, answers.inOrder()))
                .onItemOrFailure()
                .invoke((fates, failure) -> {
                    if (failure != null || !fates.stream().allMatch(LinkFate.Landed.class::isInstance)) {
                        holder.abandonObjects(request.target().id());
                    }
                });
    }

    private static Uni<List<LinkFate>> fates(List<Submission> links, List<Uni<WriteResult>> results) {
        List<Uni<LinkFate>> fates = new ArrayList<>();
        for (int i = 0; i < links.size(); i++) {
            RefChange link = links.get(i).changes().get(0);
            fates.add(
                    i < results.size()
                            ? results.get(i)
                                    .map(result -> LinkFate.of(link, result))
                                    .onFailure()
                                    .recoverWithItem(failure -> new LinkFate.Failed(Problem.of(failure)))
                            : just(new LinkFate.Outdated()));
        }
        return Uni.join().all(fates).andFailFast();
    }

    private List<Submission> links(MakeChain request, Chain chain) {
        List<Submission> links = new ArrayList<>();
        Sha tip = request.tip();
        for (int i = 0; i < chain.outcomes().size(); i++) {
            BranchEdit edit = request.edits().get(i);
            EditResult made = chain.outcomes().get(i).result();
            if (made != null) {
                RefChange change =
                        new RefChange(edit.branch(), tip, made.commit().sha());
                links.add(
                        Submission.of(edit.caller(), edit.id(), List.of(change), ObjectSource.receivedBy(chain.node()))
                                .withPin(edit.pin())
                                .withReceipt(idempotency.receipt(edit.key(), made)));
                tip = made.commit().sha();
            }
        }
        return links;
    }
}
