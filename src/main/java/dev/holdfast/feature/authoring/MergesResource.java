package dev.holdfast.feature.authoring;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.authoring.BranchEdit.ExpectedTip;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.feature.merging.ConflictResolutions;
import dev.holdfast.feature.merging.MergeOptions;
import dev.holdfast.feature.merging.MergeSource;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.receipts.IdempotentRequest;
import dev.holdfast.store.refs.RefLookup;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** The route for merges. A merge and its preview are the same edit: one waits its turn on the branch, and the other is a read. */
@Path("/repositories/{id}/merges")
@Tag(name = "Writing")
public class MergesResource {
    private final RevisionResolver revisions;
    private final RefLookup refs;
    private final Catalog catalog;
    private final BranchQueue queue;
    private final MergePreview previews;
    private final Idempotency idempotency;

    MergesResource(
            RevisionResolver revisions,
            RefLookup refs,
            Catalog catalog,
            BranchQueue queue,
            MergePreview previews,
            Idempotency idempotency) {
        this.revisions = revisions;
        this.refs = refs;
        this.catalog = catalog;
        this.queue = queue;
        this.previews = previews;
        this.idempotency = idempotency;
    }

    /** The answer to a merge or to its preview. */
    @Schema(name = "MergeResult")
    public record MergeView(
            @Schema(description = "The target's new tip. Null in a dry run.") @Nullable
            Sha sha,

            @Schema(description = "The tree of the target's new tip.")
            Sha tree,

            @Schema(
                    description = "The merge base. For a cherry-pick it is the commit's parent, or null if it has none."
                            + " For a revert it is the commit.")
            @Nullable
            Sha mergeBase,

            @Schema(description = "Whether the target has the source's changes already, and so stays where it is.")
            boolean upToDate) {

        static MergeView of(EditResult result) {
            return new MergeView(result.commit().sha(), result.commit().tree(), result.mergeBase(), result.unchanged());
        }

        static MergeView ofPreview(EditResult result) {
            return new MergeView(null, result.commit().tree(), result.mergeBase(), result.unchanged());
        }
    }

    /** The fields that a merge and a preview share, checked. */
    private record Checked(
            Caller caller,
            RepositoryId id,
            @Nullable RepositoryId fork,
            RefName branch,
            Revision source,
            @Nullable ExpectedTip expected,
            MergeOptions options,
            ConflictResolutions resolutions) {
        BranchEdit toBranchEdit(MergeEdit edit, @Nullable Ownership pin, @Nullable IdempotencyKey key) {
            return new BranchEdit(caller, id, branch, expected, edit, pin, key, List.of());
        }
    }

    @POST
    @Needs(Scope.READ)
    @Operation(
            operationId = "merge",
            summary = "Merge, squash, rebase, fast-forward, cherry-pick or revert, or preview that",
            description = "A dry run needs the scope `read`, a merge `push`, and a merge with a pin `write`.")
    public Uni<MergeView> merge(
            @Context Caller caller, @RestPath long id, @BeanParam IdempotentRequest retry, MergeInput input) {
        if (input.previews()) {
            Checked request = check(caller, id, input);
            return preview(request, Revision.parse("target", input.target())).map(MergeView::ofPreview);
        }
        caller.require(Scope.PUSH);
        Ownership pin = PinInput.check(caller, input.pin());
        Checked request = check(caller, id, input);
        IdempotencyKey key = idempotency.key(retry, input);
        return idempotency
                .once(key, EditResult.class, () -> submit(request, pin, key))
                .map(MergeView::of);
    }

    private static Checked check(Caller caller, long id, MergeInput input) {
        Long from = input.sourceRepositoryId();
        return new Checked(
                caller,
                Repository.visibleTo(caller, id),
                from == null || from == id ? null : Repository.visibleTo(caller, from),
                input.branch(),
                Revision.parse("source", input.source()),
                ExpectedTip.parse(input.expectedSha()),
                input.options(),
                ConflictResolutions.check(input.resolutions(), input.expectedConflicts()));
    }

    private Uni<EditResult> submit(Checked request, @Nullable Ownership pin, @Nullable IdempotencyKey key) {
        return tip(request)
                .chain(tip -> tip.map(Uni.createFrom()::item).orElseGet(() -> noSuchTarget(request)))
                .chain(tip -> edit(request, tip))
                .chain(edit -> queue.submit(request.toBranchEdit(edit, pin, key), request.fork));
    }

    /** A branch comes before a tag of the same name, unlike in other revisions, since the real merge would go into the branch. */
    private Uni<EditResult> preview(Checked request, Revision target) {
        Uni<Optional<Sha>> branchTip = Sha.parse(target.text()).isPresent() ? just(Optional.empty()) : tip(request);
        return branchTip
                .chain(tip -> tip.map(Uni.createFrom()::item).orElseGet(() -> revisions.commit(request.id, target)))
                .chain(tip -> edit(request, tip))
                .chain(edit -> previews.of(request.toBranchEdit(edit, null, null), request.fork));
    }

    private Uni<Optional<Sha>> tip(Checked request) {
        String branch = request.branch.value();
        return refs.values(request.id, List.of(branch), null).map(values -> Optional.ofNullable(values.get(branch)));
    }

    /** The repository itself may be what is missing. */
    private Uni<Sha> noSuchTarget(Checked request) {
        return catalog.get(request.id)
                .chain(() -> MergeEdit.noSuchTarget(request.branch).uni());
    }

    private Uni<MergeEdit> edit(Checked request, Sha tip) {
        return revisions
                .resolve(Objects.requireNonNullElse(request.fork, request.id), request.source)
                .map(source -> new MergeEdit(
                        new MergeSource(source.commit(), source.ref()), request.options, request.resolutions, tip));
    }
}
