package dev.holdfast.feature.authoring;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.disk.receive.DraftCheck;
import dev.holdfast.feature.history.ReadContext;
import dev.holdfast.feature.history.ReadRunner;
import dev.holdfast.feature.merging.ObjectBorrower;
import dev.holdfast.model.ReplicaTarget;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.peer.Membership;
import dev.holdfast.peer.PeerProtocol;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Placement;
import dev.holdfast.write.prepare.ObjectSurveyor;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tries a merge on a replica, and forgets what it has made. It is a read: it joins no queue, and changes no file of the replica. */
@Singleton
class MergePreview implements Storage.TransferHandler<MergePreview.PreviewMerge> {
    private final Catalog catalog;
    private final ReadRouter router;
    private final ReadRunner runner;
    private final ObjectBorrower borrower;
    private final ObjectSurveyor surveyor;
    private final Membership membership;
    private final PeerProtocol protocol;

    MergePreview(
            Catalog catalog,
            ReadRouter router,
            ReadRunner runner,
            ObjectBorrower borrower,
            ObjectSurveyor surveyor,
            Membership membership,
            PeerProtocol protocol) {
        this.catalog = catalog;
        this.router = router;
        this.runner = runner;
        this.borrower = borrower;
        this.surveyor = surveyor;
        this.membership = membership;
        this.protocol = protocol;
    }

    /**
     * The output is an {@link EditOutcome}.
     *
     * @param fork another repository that has the edit's inputs
     */
    @Storage.WireName("PreviewMerge")
    record PreviewMerge(
            ReplicaTarget target, BranchEdit edit, @Nullable RepositoryId fork) implements Storage.Transfer {
        MergeEdit merge() {
            return (MergeEdit) edit.edit();
        }

        Sha tip() {
            return merge().tipOnArrival();
        }
    }

    /** Tries a {@link MergeEdit} on the tip that it names. May be called on any node. */
    Uni<EditResult> of(BranchEdit edit, @Nullable RepositoryId fork) {
        return catalog.placement(edit.id())
                .chain(placement -> withKnownUploads(placement, edit)
                        .chain(known -> router.result(
                                placement, new PreviewMerge(placement.target(), known, fork), EditOutcome.class)))
                .map(outcome -> outcome.orThrow(protocol));
    }

    @Override
    public Uni<Multi<Buffer>> open(PreviewMerge transfer, Multi<Buffer> input) {
        RepositoryId fork = transfer.fork();
        Uni<Optional<Placement>> lender =
                fork == null ? just(Optional.empty()) : catalog.placement(fork).map(Optional::of);
        return lender.chain(
                from -> runner.answer(transfer.target(), input, read -> attempt(read, transfer, from.orElse(null))));
    }

    /** An uploaded file may lie on a majority only. A replica that lacks one which exists then answers so that the next is tried. */
    private Uni<BranchEdit> withKnownUploads(Placement placement, BranchEdit edit) {
        List<Sha> uploads = ((MergeEdit) edit.edit()).resolutions().actions().blobs();
        return uploads.isEmpty() || !membership.clustered()
                ? just(edit)
                : surveyor.existing(placement, uploads).map(edit::withExistingInputs);
    }

    /** A failure of the replica is no outcome. It is passed on, so that another replica is tried. */
    private EditOutcome attempt(ReadContext read, PreviewMerge transfer, @Nullable Placement lender)
            throws IOException {
        try {
            return EditOutcome.made(merge(read, transfer, lender));
        } catch (Problem problem) {
            if (Problem.blamesStorage(problem)) {
                throw problem;
            }
            return EditOutcome.refused(problem, protocol);
        }
    }

    private EditResult merge(ReadContext read, PreviewMerge transfer, @Nullable Placement lender) throws IOException {
        if (lender != null) {
            borrower.borrow(read, lender, transfer.merge().inputs(), transfer.tip());
        }
        EditResult result = transfer.edit().applyTo(read, transfer.tip());
        DraftCheck.requireAdmissible(
                read.replica().objects(), read.drafts(), result.commit().sha().objectId());
        return result;
    }
}
