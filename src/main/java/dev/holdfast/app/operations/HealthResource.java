package dev.holdfast.app.operations;

import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.app.operations.WriteChecksHandler.Check;
import dev.holdfast.app.operations.WriteChecksHandler.RunChecks;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.nodes.Node;
import dev.holdfast.store.nodes.NodesTable;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.Comparator;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/**
 * The route that asks every node whether it can write. It takes the nodes from this node's last view of the cluster, so it still answers
 * the admin token while PostgreSQL is away.
 */
@Path("/health")
@Tag(name = "Cluster")
public class HealthResource {
    private final Database database;
    private final NodesTable nodes;
    private final Membership membership;
    private final ClusterStorage storages;

    HealthResource(Database database, NodesTable nodes, Membership membership, ClusterStorage storages) {
        this.database = database;
        this.nodes = nodes;
        this.membership = membership;
        this.storages = storages;
    }

    public record NodeHealth(
            String node,

            @Schema(description = "Whether the node gave its checks. If not, nothing is known of them.")
            boolean answered,

            @Schema(description = "Why it did not. Shown only to an unlimited admin.") @Nullable
            String detail,

            List<Check> checks) {

        static NodeHealth unknown(String node, String why) {
            return new NodeHealth(node, false, why, List.of());
        }

        /** A detail may quote the address of a store or a path on a disk. */
        NodeHealth shownTo(Caller caller) {
            return caller.unlimitedAdmin()
                    ? this
                    : new NodeHealth(
                            node,
                            answered,
                            null,
                            checks.stream().map(Check::withoutDetail).toList());
        }
    }

    @GET
    @Needs(Scope.READ)
    @Operation(
            operationId = "listNodeHealth",
            summary = "Ask each node whether it can write to PostgreSQL, to Redis and to its disk")
    public Uni<RestResponse<List<NodeHealth>>> list(@Context Caller caller, @BeanParam Page page) {
        String after = page.after();
        int limit = page.fetch();
        return visibleTo(caller)
                .map(visible -> visible.stream()
                        .filter(node -> node.name().compareTo(after) > 0)
                        .sorted(Comparator.comparing(Node::name))
                        .limit(limit)
                        .map(node -> ask(node).map(health -> health.shownTo(caller)))
                        .toList())
                .chain(asked -> asked.isEmpty()
                        ? just(List.<NodeHealth>of())
                        : Uni.join().all(asked).andFailFast())
                .map(found -> page.of(found, NodeHealth::node));
    }

    /** A limited token sees the nodes that hold its repositories. */
    private Uni<List<Node>> visibleTo(Caller caller) {
        List<Node> members = List.copyOf(membership.members());
        Long[] repositories = caller.visibleIds();
        return repositories == null
                ? just(members)
                : nodes.holding(database, repositories)
                        .map(holders -> members.stream()
                                .filter(node -> holders.contains(node.name()))
                                .toList());
    }

    /** A silent node is asked too: one that has lost PostgreSQL sends no heartbeats, and can say so. */
    private Uni<NodeHealth> ask(Node node) {
        String name = node.name();
        if (node.stopping() && node.silent()) {
            return just(NodeHealth.unknown(name, "It was stopped."));
        }
        if (!membership.clustered() && !name.equals(membership.self())) {
            return just(
                    NodeHealth.unknown(name, "The answering node is not set up for a cluster, so it calls no other."));
        }
        return storages.callBypassingBreaker(name, new RunChecks())
                .map(results -> new NodeHealth(name, true, null, results.checks()))
                .onFailure()
                .recoverWithItem(
                        failure -> NodeHealth.unknown(name, Problem.of(failure).detail()));
    }
}
