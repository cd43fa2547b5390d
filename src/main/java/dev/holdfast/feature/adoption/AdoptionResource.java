package dev.holdfast.feature.adoption;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import dev.holdfast.disk.adopt.BareRepository;
import dev.holdfast.disk.adopt.DirectoryAdopter.AdoptionReport;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Membership;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.http.RequestOrigin;
import dev.holdfast.replication.create.RepositoryView;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.Repository;
import dev.holdfast.store.catalog.RepositoryName;
import dev.holdfast.store.nodes.Node;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.util.function.Function;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Content;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that adopts a bare repository on a node's disk. */
@Path("/repositories/adopt")
@Tag(name = "Cluster")
public class AdoptionResource {
    private final Catalog catalog;
    private final Membership membership;
    private final ClusterStorage storages;
    private final int defaultFactor;

    AdoptionResource(Catalog catalog, Membership membership, ClusterStorage storages, Settings settings) {
        this.catalog = catalog;
        this.membership = membership;
        this.storages = storages;
        this.defaultFactor = settings.node().replicationFactor();
    }

    public record AdoptRepository(
            @Schema(required = true, description = "The node whose disk has the directory.") @Nullable
            String node,

            @Schema(required = true, description = "The directory, relative to the node's `repositories`.") @Nullable
            String replicaPath,

            @Schema(required = true) @Nullable String relativePath,
            @Nullable Long replicationFactor) {}

    public record AdoptedRepository(@JsonUnwrapped RepositoryView repository, AdoptionReport adoption) {}

    @POST
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "adoptRepository", summary = "Adopt a bare repository where it lies")
    @APIResponse(
            responseCode = "201",
            description = "The new repository, and what was done to its directory.",
            content =
                    @Content(
                            mediaType = "application/json",
                            schema = @Schema(implementation = AdoptedRepository.class)))
    public Uni<RestResponse<AdoptedRepository>> adopt(
            @Context Caller caller, AdoptRepository body, @Context HttpServerRequest http) {
        RequestOrigin origin = RequestOrigin.of(http);
        String replicaPath = BareRepository.parsePath(body.replicaPath());
        String relativePath =
                RepositoryName.parse(null, "relative_path", body.relativePath()).relativePath();
        int factor =
                body.replicationFactor() == null ? defaultFactor : NewRepository.parseFactor(body.replicationFactor());
        Function<Node, AdoptHandler.Adopt> adopt = node -> new AdoptHandler.Adopt(
                replicaPath,
                new RepositoryName(node.virtualStorage(), relativePath),
                factor,
                caller.name(),
                /* borrowersChecked= */ false);
        return membership
                .named(body.node())
                .chain(node -> storages.run(node.name(), adopt.apply(node), AdoptHandler.Adopted.class))
                .chain(adopted ->
                        catalog.get(adopted.id()).map(repository -> created(repository, adopted.report(), origin)));
    }

    private static RestResponse<AdoptedRepository> created(
            Repository repository, AdoptionReport report, RequestOrigin origin) {
        RestResponse<RepositoryView> plain = RepositoryView.created(repository, origin);
        return RestResponse.ResponseBuilder.create(
                        RestResponse.Status.CREATED, new AdoptedRepository(plain.getEntity(), report))
                .replaceAll(plain.getHeaders())
                .build();
    }
}
