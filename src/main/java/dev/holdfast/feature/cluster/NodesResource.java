package dev.holdfast.feature.cluster;

import dev.holdfast.peer.CircuitState;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.catalog.TombstonesTable;
import dev.holdfast.store.nodes.Node;
import dev.holdfast.store.nodes.NodesTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.DELETE;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PATCH;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The API calls that list, drain and forget nodes. */
@Path("/nodes")
@Tag(name = "Cluster")
public class NodesResource {
    private final Database database;
    private final NodesTable nodes;
    private final Membership membership;
    private final ClusterStorage storages;
    private final NodeRemover remover;
    private final TombstonesTable tombstones;

    NodesResource(
            Database database,
            NodesTable nodes,
            Membership membership,
            ClusterStorage storages,
            NodeRemover remover,
            TombstonesTable tombstones) {
        this.database = database;
        this.nodes = nodes;
        this.membership = membership;
        this.storages = storages;
        this.remover = remover;
        this.tombstones = tombstones;
    }

    @Schema(name = "Node")
    public record NodeView(
            String name,
            String virtualStorage,
            boolean healthy,

            @Schema(description = "The breaker of the answering node's calls to this one.")
            CircuitState circuit,

            boolean draining,

            @Schema(
                    description =
                            "How many replicas it has, with those that it is still giving up. A drained node has none.")
            long replicas,

            @Schema(
                    description =
                            "Its copies of deleted repositories that can still be undeleted. No drain moves them.")
            long deletedReplicas,

            @Schema(
                    description =
                            "How many of those are the last current copy. It cannot be forgotten while it has any.")
            long lastDeletedReplicas) {}

    public record NodeChange(
            @Schema(required = true) @Nullable Boolean draining) {}

    @GET
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "listNodes", summary = "List the nodes, by name")
    public Uni<RestResponse<List<NodeView>>> list(@BeanParam Page page) {
        String after = page.after();
        int limit = page.fetch();
        Multi<Node> all = membership.refresh().onItem().transformToMulti(Multi.createFrom()::iterable);
        Multi<Node> listed =
                all.filter(node -> node.name().compareTo(after) > 0).select().first(limit);
        Multi<NodeView> views = listed.onItem().transformToUniAndConcatenate(this::view);
        return views.collect().asList().map(found -> page.of(found, NodeView::name));
    }

    @PATCH
    @Path("/{name}")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "updateNode", summary = "Move a node's replicas away, or stop doing so")
    public Uni<NodeView> update(@RestPath String name, NodeChange change) {
        boolean draining = Input.required("draining", change.draining());
        return find(name)
                .call(() -> nodes.setDraining(database, name, draining))
                .chain(() -> find(name))
                .chain(this::view);
    }

    @DELETE
    @Path("/{name}")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "forgetNode", summary = "Forget a node that is gone")
    public Uni<Void> forget(@RestPath String name) {
        return find(name).chain(remover::forget);
    }

    private Uni<Node> find(String name) {
        return membership
                .refresh()
                .map(members -> members.stream()
                        .filter(node -> node.name().equals(name))
                        .findFirst()
                        .orElseThrow(() ->
                                ErrorCode.NOT_FOUND.because("There is no such node. GET /api/v1/nodes lists them.")));
    }

    /** A replica that is given up becomes a tombstone. Replicas are counted before tombstones, so such a replica is never missed. */
    private Uni<NodeView> view(Node node) {
        String name = node.name();
        boolean healthy = node.healthy();
        return nodes.replicaCount(database, name)
                .chain(listed -> tombstones.countInUse(database, name, healthy).map(leaving -> listed + leaving))
                .chain(replicas -> LastCopies.countDeleted(database, name)
                        .map(deleted -> new NodeView(
                                name,
                                node.virtualStorage(),
                                healthy,
                                storages.circuit(name),
                                node.draining(),
                                replicas,
                                deleted.all(),
                                deleted.last())));
    }
}
