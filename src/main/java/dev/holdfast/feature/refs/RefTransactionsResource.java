package dev.holdfast.feature.refs;

import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.receipts.IdempotentRequest;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;

/** The route for ref transactions. It hands the changes to the write path, and turns a refusal into an error for the client. */
@Path("/repositories/{id}/ref-transactions")
@Tag(name = "Refs")
public class RefTransactionsResource {
    private final Catalog catalog;
    private final RefUpdates refUpdates;
    private final Idempotency idempotency;

    RefTransactionsResource(Catalog catalog, RefUpdates refUpdates, Idempotency idempotency) {
        this.catalog = catalog;
        this.refUpdates = refUpdates;
        this.idempotency = idempotency;
    }

    public record RefTransactionResult(long generation) {}

    @POST
    @Needs(Scope.WRITE)
    @Operation(operationId = "updateRefs", summary = "Change refs by compare-and-set: all of them, or none")
    public Uni<RefTransactionResult> update(
            @Context Caller caller,
            @RestPath long id,
            @BeanParam IdempotentRequest retry,
            RefTransactionsRequest request) {
        RepositoryId repository = Repository.visibleTo(caller, id);
        List<RefChange> changes = request.changes();
        Long from = request.fromRepositoryId();
        RepositoryId fork = from == null ? null : Repository.visibleTo(caller, from);
        IdempotencyKey key = idempotency.key(retry, request);
        Submission submission = Submission.of(caller, repository, changes, ObjectSource.inFork(fork))
                .withReceipt(idempotency.receipt(key, Map.of()));
        return idempotency.once(key, RefTransactionResult.class, () -> submit(submission));
    }

    private Uni<RefTransactionResult> submit(Submission submission) {
        return whenPresent(Optional.ofNullable(submission.objects().fork()), catalog::get)
                .chain(() -> refUpdates.submit(submission))
                .invoke(result -> requireAll(submission.changes(), result.refusals()))
                .map(result -> new RefTransactionResult(result.generation()));
    }

    /** Throws if any change was refused. Of several refusals, it reports the one that comes first in the request. */
    private static void requireAll(List<RefChange> changes, List<WriteResult.Refusal> refusals) {
        Map<RefName, WriteResult.Refusal> byName =
                refusals.stream().collect(Collectors.toMap(WriteResult.Refusal::name, refusal -> refusal));
        for (int i = 0; i < changes.size(); i++) {
            WriteResult.Refusal refusal = byName.get(changes.get(i).name());
            if (refusal != null) {
                throw problem(refusal, "updates[" + i + "]");
            }
        }
    }

    private static Problem problem(WriteResult.Refusal refusal, String update) {
        return refusal.code() == ErrorCode.REF_CONFLICT
                ? refusal.problem()
                : refusal.problem().with("field", update + ".new_sha");
    }
}
