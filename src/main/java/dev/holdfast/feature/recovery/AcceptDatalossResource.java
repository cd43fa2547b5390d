package dev.holdfast.feature.recovery;

import dev.holdfast.feature.recovery.AcceptDatalossHandler.Acceptance;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jspecify.annotations.Nullable;

/** The route by which an operator accepts one node's copy as the truth. {@link AcceptDatalossHandler} does the work on that node. */
@Path("/repositories/{id}/accept-dataloss")
@Tag(name = "Cluster")
public class AcceptDatalossResource {
    private final Catalog catalog;
    private final Membership membership;
    private final ClusterStorage storages;

    AcceptDatalossResource(Catalog catalog, Membership membership, ClusterStorage storages) {
        this.catalog = catalog;
        this.membership = membership;
        this.storages = storages;
    }

    public record AcceptDatalossRequest(
            @Schema(required = true, description = "The node whose copy is to be the truth.") @Nullable
            String node,

            @Schema(description = "Only tell what would change.") @Nullable
            Boolean dryRun) {}

    @POST
    @Needs(Scope.ADMIN)
    @Operation(operationId = "acceptDataloss", summary = "Make one node's copy the truth, and list what that loses")
    public Uni<Acceptance> accept(@Context Caller caller, @RestPath long id, AcceptDatalossRequest body) {
        AcceptDatalossHandler.Accept accept = new AcceptDatalossHandler.Accept(
                Repository.visibleTo(caller, id), Boolean.TRUE.equals(body.dryRun()), caller.name());
        return catalog.get(accept.id())
                .chain(repository -> membership.named(body.node()).invoke(node -> {
                    if (!node.virtualStorage().equals(repository.name().virtualStorage())) {
                        throw Input.invalid("node", "must belong to the repository's virtual storage");
                    }
                }))
                .chain(node -> storages.run(node.name(), accept, Acceptance.class));
    }
}
