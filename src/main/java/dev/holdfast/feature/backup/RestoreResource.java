package dev.holdfast.feature.backup;

import dev.holdfast.feature.backup.staging.ReplicaStager;
import dev.holdfast.peer.ClusterStorage;
import dev.holdfast.peer.Storage;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.http.RequestOrigin;
import dev.holdfast.platform.http.Streams;
import dev.holdfast.replication.create.HistoryLoader;
import dev.holdfast.replication.create.RepositoryView;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.NewRepository;
import dev.holdfast.store.catalog.RepositoryName;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.enums.SchemaType;
import org.eclipse.microprofile.openapi.annotations.media.Content;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.parameters.Parameter;
import org.eclipse.microprofile.openapi.annotations.parameters.RequestBody;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jspecify.annotations.Nullable;

/** The route that makes a new repository from a backup, or from a plain Git bundle. */
@Path("/repositories/restore")
@Tag(name = "Upkeep")
public class RestoreResource {
    private final Catalog catalog;
    private final HistoryLoader loader;
    private final ClusterStorage storages;
    private final ReplicaStager stager;
    private final int defaultFactor;

    RestoreResource(
            Catalog catalog, HistoryLoader loader, ClusterStorage storages, ReplicaStager stager, Settings settings) {
        this.catalog = catalog;
        this.loader = loader;
        this.storages = storages;
        this.stager = stager;
        this.defaultFactor = settings.node().replicationFactor();
    }

    @POST
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "restoreRepository", summary = "Make a new repository from a backup or a Git bundle")
    @RequestBody(
            required = true,
            description = "A backup as it was downloaded, or the file that `git bundle create <file> --all` wrote.",
            content =
                    @Content(
                            mediaType = BackupResource.TYPE,
                            schema = @Schema(type = SchemaType.STRING, format = "binary")))
    @APIResponse(
            responseCode = "201",
            description = "The new repository.",
            content = @Content(mediaType = "application/json", schema = @Schema(implementation = RepositoryView.class)))
    public Uni<RestResponse<RepositoryView>> restore(
            @Context Caller caller,
            @RestQuery("relative_path") @Parameter(required = true) @Nullable String relativePath,
            @RestQuery("virtual_storage") @Nullable String virtualStorage,
            @RestQuery("replication_factor") @Nullable Long replicationFactor,
            @Context RoutingContext context) {
        RequestOrigin origin = RequestOrigin.of(context.request());
        RepositoryName name = RepositoryName.parse(virtualStorage, "relative_path", relativePath);
        int factor = replicationFactor == null ? defaultFactor : NewRepository.parseFactor(replicationFactor);
        Multi<Buffer> backup = Streams.body(context.request());
        return loader.site(new NewRepository(name, null, factor))
                .call(site -> storages.run(
                        stager.chooseNode(site),
                        new RestoreHandler.Restore(name, factor, site, caller.name()),
                        backup,
                        Storage.Done.class))
                .chain(site -> catalog.get(site.target().id()))
                .map(repository -> RepositoryView.created(repository, origin));
    }
}
