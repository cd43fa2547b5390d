package dev.holdfast.feature.authoring;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.feature.editing.CommitDetails;
import dev.holdfast.feature.editing.FileActionList;
import dev.holdfast.feature.editing.RefInput;
import dev.holdfast.feature.history.CommitView;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.history.RevisionResolver;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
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
import java.util.Optional;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that makes a commit from changes to files. */
@Path("/repositories/{id}/commits")
@Tag(name = "Writing")
public class NewCommitResource {
    private final Catalog catalog;
    private final RefLookup refs;
    private final RevisionResolver revisions;
    private final BranchQueue queue;
    private final Idempotency idempotency;

    NewCommitResource(
            Catalog catalog, RefLookup refs, RevisionResolver revisions, BranchQueue queue, Idempotency idempotency) {
        this.catalog = catalog;
        this.refs = refs;
        this.revisions = revisions;
        this.queue = queue;
        this.idempotency = idempotency;
    }

    @POST
    @Needs(Scope.PUSH)
    @Operation(operationId = "createCommit", summary = "Commit changes to files on a branch")
    public Uni<RestResponse<CommitView>> create(
            @Context Caller caller, @RestPath long id, @BeanParam IdempotentRequest retry, CommitRequest request) {
        RepositoryId repository = Repository.visibleTo(caller, id);
        IdempotencyKey key = idempotency.key(retry, request);
        return idempotency
                .once(key, EditResult.class, () -> commit(caller, repository, request, key))
                .map(made -> Created.at(repository, "/commits/" + made.commit().sha(), made.commit()));
    }

    private Uni<EditResult> commit(
            Caller caller, RepositoryId id, CommitRequest request, @Nullable IdempotencyKey key) {
        Ownership pin = PinInput.check(caller, request.pin());
        BranchEdit.ExpectedTip expected = BranchEdit.ExpectedTip.parse(request.expectedSha());
        Revision start = request.start() == null ? null : Revision.parse("start", request.start());
        CommitDetails details = CommitDetails.check(request.message(), request.author(), request.committer());
        FileActionList actions = request.checkActions();
        return branch(id, request.branch())
                .chain(branch -> startOf(id, branch, start)
                        .map(first -> new FileEdit(actions, details, first.orElse(null)))
                        .chain(edit -> queue.submit(
                                new BranchEdit(caller, id, branch, expected, edit, pin, key, List.of()), null)));
    }

    private Uni<RefName> branch(RepositoryId id, @Nullable String given) {
        return given != null
                ? just(RefInput.branch("branch", given))
                : catalog.get(id).map(repository -> new RefName(Constants.R_HEADS + repository.defaultBranch()));
    }

    /** A branch that exists needs no start, so the same request keeps working after the branch that it began at is gone. */
    private Uni<Optional<Sha>> startOf(RepositoryId id, RefName branch, @Nullable Revision start) {
        if (start == null) {
            return just(Optional.empty());
        }
        return revisions
                .commit(id, start)
                .map(Optional::of)
                .onFailure(Problem.is(ErrorCode.NOT_FOUND))
                .recoverWithUni(missing -> refs.values(id, List.of(branch.value()), null)
                        .call(tips -> failIf(tips.isEmpty(), () -> missing))
                        .replaceWith(Optional.<Sha>empty()));
    }
}
