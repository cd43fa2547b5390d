package dev.holdfast.feature.backup;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.http.Streams;
import dev.holdfast.replication.ReadRouter;
import dev.holdfast.store.catalog.Catalog;
import dev.holdfast.store.catalog.Repository;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.enums.SchemaType;
import org.eclipse.microprofile.openapi.annotations.media.Content;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestResponse;

/** The route that downloads a repository's backup. */
@Path("/repositories/{id}/backup")
@Tag(name = "Upkeep")
public class BackupResource {
    static final String TYPE = "application/octet-stream";

    private final Catalog catalog;
    private final ReadRouter reads;

    BackupResource(Catalog catalog, ReadRouter reads) {
        this.catalog = catalog;
        this.reads = reads;
    }

    @GET
    @Needs(Scope.ADMIN)
    @Operation(
            operationId = "backUpRepository",
            summary = "Download a repository, with its pins and their owners, as one file")
    @APIResponse(
            responseCode = "200",
            description = "A Git bundle.",
            content = @Content(mediaType = TYPE, schema = @Schema(type = SchemaType.STRING, format = "binary")))
    public Uni<RestResponse<Void>> backUp(@Context Caller caller, @RestPath long id, @Context RoutingContext context) {
        RepositoryId repository = Repository.visibleTo(caller, id);
        return catalog.placement(repository)
                .chain(placement -> reads.output(placement, new BackupHandler.BackUp(placement.target())))
                .chain(bundle -> send(context, repository, bundle));
    }

    private static Uni<RestResponse<Void>> send(RoutingContext context, RepositoryId id, Multi<Buffer> bundle) {
        HttpServerResponse response = context.response()
                .setChunked(true)
                .putHeader("Content-Type", TYPE)
                .putHeader("Content-Disposition", "attachment; filename=\"repository-" + id + ".bundle\"")
                .putHeader("Cache-Control", "no-store");
        return Streams.respond(context, Streams.write(bundle, response));
    }
}
