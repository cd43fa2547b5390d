package dev.holdfast.feature.refs;

import dev.holdfast.store.refs.RefLookup;
import java.util.function.Function;
import dev.holdfast.platform.errors.Cause;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.whenPresent;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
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
    private static final int MAX_ATTEMPTS = 20;

    private final Catalog catalog;
    private final RefLookup refs;
    private final RefUpdates refUpdates;
    private final Idempotency idempotency;

    RefTransactionsResource(Catalog catalog, RefLookup refs, RefUpdates refUpdates, Idempotency idempotency) {
        this.catalog = catalog;
        this.refs = refs;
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
        RequestedChanges transaction = request.parse();
        Long from = request.fromRepositoryId();
        RepositoryId fork = from == null ? null : Repository.visibleTo(caller, from);
        IdempotencyKey key = idempotency.key(retry, request);
        Function<List<RefChange>, Submission> submission =
                changes -> Submission.of(caller, repository, changes, ObjectSource.inFork(fork))
                        .onlyFastForwarding(transaction.fastForwardOnly())
                        .withReceipt(idempotency.receipt(key, Map.of()));
        return idempotency.once(key, RefTransactionResult.class, () -> whenPresent(Optional.ofNullable(fork), catalog::get)
                .chain(() -> submit(repository, transaction, submission, MAX_ATTEMPTS))
                .invoke(result -> requireAll(transaction.changes(), result.refusals()))
                .map(result -> new RefTransactionResult(result.generation())));
    }

    /** An old value that the client left open is read here, so that the write is still a compare-and-set of what was judged. */
    private Uni<WriteResult> submit(
            RepositoryId id, RequestedChanges transaction, Function<List<RefChange>, Submission> submission, int attempts) {
        if (attempts == 0) {
            return Cause.CONTENDED.because("Other writers keep moving the refs. Nothing was changed; try again.").uni();
        }
        List<String> open = transaction.fromAnyValue().stream().map(RefName::value).toList();
        Uni<RequestedChanges> completed =
                open.isEmpty() ? just(transaction) : refs.values(id, open, null).map(transaction::startingFrom);
        return completed.chain(attempt -> refUpdates
                .submit(submission.apply(attempt.changes()))
                .chain(result -> attempt.wasOvertaken(result.refusals())
                        ? submit(id, transaction, submission, attempts - 1)
                        : just(result)));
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
        return switch (refusal.code()) {
            case REF_CONFLICT -> refusal.problem();
            case REF_DENIED -> refusal.problem().with("field", update + ".name");
            default -> refusal.problem().with("field", update + ".new_sha");
        };
    }
}
