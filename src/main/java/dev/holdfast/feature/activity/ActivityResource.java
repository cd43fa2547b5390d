package dev.holdfast.feature.activity;

import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.nodes.Node;
import dev.holdfast.store.nodes.NodesTable;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestResponse;

/** The route that reads the nodes' samples. */
@Path("/activity")
@Tag(name = "Cluster")
public class ActivityResource {
    private final Database database;
    private final NodesTable nodes;
    private final SamplesTable samples;

    ActivityResource(Database database, NodesTable nodes, SamplesTable samples) {
        this.database = database;
        this.nodes = nodes;
        this.samples = samples;
    }

    public record NodeActivity(
            String node,

            @Schema(description = "One for every five seconds in which the node ran, oldest first.")
            List<SamplesTable.Sample> samples) {}

    @GET
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(
            operationId = "listActivity",
            summary = "Read each node's last ten minutes of writes, waiting pins and free disk")
    public Uni<RestResponse<List<NodeActivity>>> list(@BeanParam Page page) {
        String after = page.after();
        int limit = page.fetch();
        return nodes.all(database)
                .onItem()
                .transformToMulti(Multi.createFrom()::iterable)
                .map(Node::name)
                .filter(name -> name.compareTo(after) > 0)
                .select()
                .first(limit)
                .onItem()
                .transformToUniAndConcatenate(
                        name -> samples.of(database, name).map(found -> new NodeActivity(name, found)))
                .collect()
                .asList()
                .map(found -> page.of(found, NodeActivity::node));
    }
}
