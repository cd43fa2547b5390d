package dev.holdfast.feature.adoption;

import dev.holdfast.feature.adoption.UntrackedDirectories.Found;
import dev.holdfast.feature.adoption.UntrackedDirectories.ListUntracked;
import dev.holdfast.feature.adoption.UntrackedDirectories.Untracked;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.http.Page;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;

/** The route that lists a node's untracked directories. */
@Path("/nodes/{name}/untracked")
@Tag(name = "Cluster")
public class UntrackedResource {
    private final Membership membership;
    private final ClusterStorage storages;

    UntrackedResource(Membership membership, ClusterStorage storages) {
        this.membership = membership;
        this.storages = storages;
    }

    @GET
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "listUntracked", summary = "List the directories on a node that the catalog does not know")
    public Uni<RestResponse<List<Untracked>>> list(@RestPath String name, @BeanParam Page page) {
        ListUntracked request = new ListUntracked(page.after(), page.fetch());
        return membership
                .find(name)
                .map(node -> node.orElseThrow(
                        () -> ErrorCode.NOT_FOUND.because("There is no such node. See GET /api/v1/nodes.")))
                .chain(node -> storages.run(node.name(), request, Found.class))
                .map(found -> page.of(found.directories(), Untracked::replicaPath));
    }
}
