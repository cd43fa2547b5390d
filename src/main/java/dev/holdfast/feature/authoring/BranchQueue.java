package dev.holdfast.feature.authoring;

import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.async.Batcher;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.prepare.ForkCopier;
import dev.holdfast.write.prepare.ObjectHolder;
import dev.holdfast.write.prepare.ObjectSpreader;
import dev.holdfast.write.request.PrimaryCall;
import dev.holdfast.write.request.WriteResult;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where the commits and merges of a branch wait for each other, so that they all land. The queue lies on the repository's primary,
 * whichever node a request came to. All edits that are waiting share one {@link BranchTurn}.
 *
 * <p>The queue only spares writers from racing. What lands is decided by the write path's compare-and-set, as for a push.
 */
@Singleton
class BranchQueue implements Storage.CallHandler<BranchQueue.Enqueue, EditOutcome> {
    private final Batcher<Branch, BranchEdit, EditOutcome> queues;
    private final RefUpdates refUpdates;
    private final ObjectHolder holder;
    private final ForkCopier forkCopier;
    private final Catalog catalog;
    private final ObjectSpreader spreader;
    private final Membership membership;
    private final PeerProtocol protocol;

    private record Branch(RepositoryId id, RefName name) {}

    BranchQueue(
            BranchTurn turn,
            RefUpdates refUpdates,
            ObjectHolder holder,
            ForkCopier forkCopier,
            Catalog catalog,
            ObjectSpreader spreader,
            Membership membership,
            PeerProtocol protocol) {
        this.queues = new Batcher<>(
                (branch, edits) -> turn.run(edits),
                waiting -> Batcher.MAX_BATCH_WEIGHT / waiting.edit().perTurn());
        this.refUpdates = refUpdates;
        this.holder = holder;
        this.forkCopier = forkCopier;
        this.catalog = catalog;
        this.spreader = spreader;
        this.membership = membership;
        this.protocol = protocol;
    }

    /** Asks a node to make an edit, as the repository's primary. */
    @Storage.WireName("EnqueueBranchEdit")
    record Enqueue(BranchEdit edit) implements PrimaryCall<EditOutcome> {
        @Override
        public RepositoryId id() {
            return edit.id();
        }

        /** The edit may have to wait for a turn, and its own turn makes several calls. */
        @Override
        public Duration deadline(Duration ordinary) {
            return ordinary.multipliedBy(6);
        }
    }

    /**
     * Makes the edit, from any node. The caller wraps this in {@link Idempotency#once}, with {@link EditResult} as the answer's type.
     *
     * @param fork another repository to copy the edit's inputs from
     */
    Uni<EditResult> submit(BranchEdit edit, @Nullable RepositoryId fork) {
        // The policies would refuse this too, but only after other edits have been built on it.
        if (!edit.caller().mayChange(edit.branch())) {
            return WriteResult.Refusal.outsideTokenRefs(edit.branch()).problem().uni();
        }
        List<Sha> inputs = edit.edit().inputs();
        return holder.holding(
                        edit.id(),
                        inputs,
                        () -> whenPresent(Optional.ofNullable(fork), from -> forkCopier.copy(from, edit.id(), inputs))
                                .chain(() -> spreadInputs(edit))
                                .chain(ready -> refUpdates.onPrimary(new Enqueue(ready), this)))
                .map(outcome -> outcome.orThrow(protocol));
    }

    /** Any replica may get to make the edit. But an input that no ref reaches, such as an uploaded file, may lie on a majority only. */
    private Uni<BranchEdit> spreadInputs(BranchEdit edit) {
        List<Sha> inputs = edit.edit().inputs();
        return inputs.isEmpty() || !membership.clustered()
                ? just(edit)
                : catalog.placement(edit.id())
                        .chain(placement -> spreader.toHealthyReplicas(placement, inputs))
                        .map(edit::withExistingInputs);
    }

    @Override
    public Uni<EditOutcome> handle(Enqueue call) {
        return queues.submit(new Branch(call.id(), call.edit().branch()), call.edit());
    }
}
