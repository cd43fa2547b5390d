package dev.holdfast.feature.rewind;

import dev.holdfast.feature.rewind.RewindRequest.Selection;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.http.RequestEnd;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.receipts.Idempotency;
import dev.holdfast.store.receipts.IdempotencyKey;
import dev.holdfast.store.receipts.IdempotentRequest;
import dev.holdfast.write.RefUpdates;
import dev.holdfast.write.request.ObjectSource;
import dev.holdfast.write.request.Submission;
import dev.holdfast.write.request.WriteResult;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.function.Function;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;

/**
 * The route that rewinds refs. Each update is a compare-and-set from the value that the plan saw, so a ref that moves meanwhile fails the
 * whole call. A plan without updates is submitted too, because its receipt keeps a retry from undoing later changes.
 */
@Path("/repositories/{id}/rewind")
@Tag(name = "Writing")
public class RewindResource {
    private final RewindPlanner planner;
    private final RefUpdates refUpdates;
    private final Idempotency idempotency;
    private final MemoryBudget budget;

    RewindResource(RewindPlanner planner, RefUpdates refUpdates, Idempotency idempotency, MemoryBudget budget) {
        this.planner = planner;
        this.refUpdates = refUpdates;
        this.idempotency = idempotency;
        this.budget = budget;
    }

    @POST
    @Needs(Scope.WRITE)
    @Operation(operationId = "rewind", summary = "Put refs back as they stood at a time, or undo one actor's changes")
    public Uni<RewindResult> rewind(
            @Context RoutingContext http,
            @RestPath long id,
            @BeanParam IdempotentRequest retry,
            RewindRequest request) {
        Caller caller = Caller.of(http);
        RepositoryId repository = Repository.visibleTo(caller, id);
        Selection selection = request.selection();
        IdempotencyKey key = idempotency.key(retry, request);
        Function<RewindResult, Uni<?>> carryOut = plan -> {
            Submission submission = Submission.of(caller, repository, plan.updates(), ObjectSource.NONE);
            Uni<WriteResult> result = Boolean.TRUE.equals(request.dryRun())
                    ? refUpdates.judgeOnly(submission)
                    : refUpdates.submit(submission.withReceipt(idempotency.receipt(key, plan)));
            return result.invoke(WriteResult::requireAllMade);
        };
        MemoryClaim memory = budget.claim();
        RequestEnd.whenOver(http, memory::close);
        return idempotency.once(
                key, RewindResult.class, () -> planner.withPlan(repository, selection, memory, carryOut));
    }
}
