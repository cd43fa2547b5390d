package dev.holdfast.feature.adoption;

import dev.holdfast.feature.adoption.UntrackedDirectories.Found;
import dev.holdfast.feature.adoption.UntrackedDirectories.ListUntracked;
import dev.holdfast.feature.adoption.UntrackedDirectories.Untracked;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.http.Page;
import dev.holdfast.store.nodes.Node;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that lists a node's untracked directories. */
@Path("/nodes/{name}/untracked")
@Tag(name = "Cluster")
public class UntrackedResource {
    private final Membership membership;
    private final ClusterStorage storages;
    private final AdoptionAttemptsTable attempts;

    UntrackedResource(Membership membership, ClusterStorage storages, AdoptionAttemptsTable attempts) {
        this.membership = membership;
        this.storages = storages;
        this.attempts = attempts;
    }

    @Schema(name = "Untracked")
    public record UntrackedView(
            String replicaPath,

            @Schema(description = "The ID that it had, if it was a replica.") @Nullable
            RepositoryId formerId,

            @Schema(description = "The generation that it had reached then.") @Nullable
            Long generation,

            @Schema(description = "Why an adoption job last refused it. This is kept as long as that job.") @Nullable
            String refusal) {}

    @GET
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "listUntracked", summary = "List the directories on a node that the catalog does not know")
    public Uni<RestResponse<List<UntrackedView>>> list(@RestPath String name, @BeanParam Page page) {
        ListUntracked request = new ListUntracked(page.after(), page.fetch());
        return node(membership, name)
                .chain(node -> storages.run(node.name(), request, Found.class))
                .chain(found -> withRefusals(name, found.directories()))
                .map(views -> page.of(views, UntrackedView::replicaPath));
    }

    /** The node that a request's path names. */
    static Uni<Node> node(Membership membership, String name) {
        return membership
                .find(name)
                .map(node -> node.orElseThrow(
                        () -> ErrorCode.NOT_FOUND.because("There is no such node. See GET /api/v1/nodes.")));
    }

    private Uni<List<UntrackedView>> withRefusals(String node, List<Untracked> directories) {
        List<String> paths = directories.stream().map(Untracked::replicaPath).toList();
        return attempts.refusals(node, paths)
                .map(refusals -> directories.stream()
                        .map(directory -> view(directory, refusals.get(directory.replicaPath())))
                        .toList());
    }

    private static UntrackedView view(Untracked directory, @Nullable String refusal) {
        return new UntrackedView(directory.replicaPath(), directory.formerId(), directory.generation(), refusal);
    }
}
