package dev.holdfast.feature.authoring;

import dev.holdfast.disk.receive.Quota;
import dev.holdfast.disk.replica.WriteHolds;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A replica's part in a turn of a {@link BranchQueue}. It applies edits one on top of the other, and stores their objects in one pack. */
@Singleton
class CommitChainHandler implements Storage.TransferHandler<CommitChainHandler.MakeChain> {
    private final ReadRunner runner;
    private final DraftStore draftStore;

    private final PeerProtocol protocol;
    private final Membership membership;

    CommitChainHandler(ReadRunner runner, DraftStore draftStore, PeerProtocol protocol, Membership membership) {

        this.runner = runner;
        this.draftStore = draftStore;

        this.protocol = protocol;
        this.membership = membership;
    }

    /**
     * The output is a {@link Chain}.
     *
     * @param hold names the hold on the new commits, which the caller must release
     * @param tip the branch's value, or null if it does not exist
     */
    @Storage.WireName("MakeCommitChain")
    record MakeChain(
            ReplicaTarget target,
            UUID hold,
            @Nullable Sha tip,
            List<BranchEdit> edits,
            @Nullable Long quotaBytes) implements Storage.Transfer {}

    /**
     * @param node the node whose replica has the new commits
     * @param outcomes one for each edit, in order. Empty if the tip has been pruned, which means that the branch has moved
     */
    record Chain(String node, List<EditOutcome> outcomes) {}

    @Override
    public Uni<Multi<Buffer>> open(MakeChain transfer, Multi<Buffer> input) {
        return runner.answer(
                transfer.target(), input, read -> new Chain(membership.self(), holdingTip(read, transfer)));
    }

    private List<EditOutcome> holdingTip(ReadContext read, MakeChain transfer) throws IOException {
        List<Sha> tip = Stream.ofNullable(transfer.tip()).toList();
        UUID hold = UUID.randomUUID();
        read.replica().writeHolds().hold(hold, tip, WriteHolds.LONGEST_WORK);
        try {
            return read.absent(tip).isEmpty() ? makeAndStore(read, transfer) : List.of();
        } finally {
            read.replica().writeHolds().release(hold);
        }
    }

    private List<EditOutcome> makeAndStore(ReadContext read, MakeChain transfer) throws IOException {
        List<EditOutcome> outcomes = new ArrayList<>();
        List<Sha> newTips = new ArrayList<>();
        Sha tip = transfer.tip();
        for (BranchEdit edit : transfer.edits()) {
            EditOutcome outcome = attempt(read, edit, tip, outcomes.isEmpty());
            outcomes.add(outcome);
            if (outcome.result() != null) {
                tip = outcome.result().commit().sha();
                newTips.add(tip);
            }
        }
        // If the pack passes the quota, the whole chain fails. Each edit is then tried alone, so the small ones land.
        draftStore.store(read, transfer.hold(), newTips, Quota.of(transfer.quotaBytes()));
        return outcomes;
    }

    /**
     * A failure of the replica ends the whole chain, so that another replica is tried. So does a lack of memory that earlier edits may
     * have caused: each edit is then tried alone.
     */
    private EditOutcome attempt(ReadContext read, BranchEdit edit, @Nullable Sha tip, boolean isFirst)
            throws IOException {
        read.restartLimit();
        try {
            return EditOutcome.made(edit.applyTo(read, tip));
        } catch (Problem problem) {
            if (Problem.blamesStorage(problem) || (problem.code() == ErrorCode.TOO_LARGE && !isFirst)) {
                throw problem;
            }
            return EditOutcome.refused(problem, protocol);
        }
    }
}
