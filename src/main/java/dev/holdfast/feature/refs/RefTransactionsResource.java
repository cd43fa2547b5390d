package dev.holdfast.feature.refs;

import dev.holdfast.model.RefChange;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;

/** The route for ref transactions. */
@Path("/repositories/{id}/ref-transactions")
@Tag(name = "Refs")
public class RefTransactionsResource {
    private final RefTransactionService transactions;

    RefTransactionsResource(RefTransactionService transactions) {
        this.transactions = transactions;
    }

    public record RefTransactionResult(long generation) {}

    @POST
    @Needs(Scope.WRITE)
    @Operation(operationId = "updateRefs", summary = "Change refs by compare-and-set: all of them, or none")
    public Uni<RefTransactionResult> update(@Context Caller caller, @RestPath long id, RefTransactionsRequest request) {
        RepositoryId repository = Repository.visibleTo(caller, id);
        List<RefChange> changes = request.changes();
        Long from = request.fromRepositoryId();
        return transactions
                .run(caller, repository, changes, from == null ? null : Repository.visibleTo(caller, from))
                .map(RefTransactionResult::new);
    }
}
