package dev.holdfast.feature.migrations;

import dev.holdfast.feature.migrations.state.MigrationBatch;
import dev.holdfast.feature.migrations.state.MigrationBatch.BatchState;
import dev.holdfast.feature.migrations.state.MigrationLifecycle;
import dev.holdfast.feature.migrations.state.MigrationState;
import dev.holdfast.feature.migrations.state.MigrationStore;
import dev.holdfast.feature.migrations.state.PaceSettings.PaceChange;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.Page;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.BeanParam;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PATCH;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.Produces;
import jakarta.ws.rs.core.MediaType;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Content;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.responses.APIResponse;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.ResponseStatus;
import org.jboss.resteasy.reactive.RestPath;
import org.jboss.resteasy.reactive.RestQuery;
import org.jboss.resteasy.reactive.RestResponse;
import org.jboss.resteasy.reactive.RestResponse.ResponseBuilder;
import org.jboss.resteasy.reactive.RestResponse.Status;
import org.jspecify.annotations.Nullable;

/** The HTTP API of migrations. */
@Path("/migrations")
@Produces(MediaType.APPLICATION_JSON)
@Tag(name = "Migrations", description = "Batched background migrations of other PostgreSQL databases.")
public class MigrationsResource {
    private final MigrationService migrations;
    private final MigrationStore store;

    MigrationsResource(MigrationService migrations, MigrationStore store) {
        this.migrations = migrations;
        this.store = store;
    }

    @POST
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "createMigration", summary = "Start a migration, or show its plan")
    @APIResponse(
            responseCode = "201",
            description = "The migration is queued.",
            content = @Content(schema = @Schema(implementation = MigrationView.class)))
    @APIResponse(
            responseCode = "200",
            description = "The plan of a dry run.",
            content = @Content(schema = @Schema(implementation = MigrationPlan.class)))
    public Uni<RestResponse<Object>> create(@Nullable NewMigration body) {
        NewMigration request = Input.required("body", body);
        if (Boolean.TRUE.equals(request.dryRun())) {
            return migrations.plan(request).map(RestResponse::ok);
        }
        return migrations
                .start(request)
                .map(MigrationView::of)
                .map(view -> ResponseBuilder.<Object>create(Status.CREATED, view)
                        .header("Location", "/api/v1/migrations/" + view.id())
                        .build());
    }

    @GET
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "listMigrations", summary = "List migrations, oldest first")
    public Uni<RestResponse<List<MigrationView>>> list(@RestQuery @Nullable String state, @BeanParam Page page) {
        MigrationState wanted = state == null ? null : Input.constant("state", state, MigrationState.class);
        return store.list(wanted, page.afterNumber(0), page.fetch())
                .map(found -> page.of(found.stream().map(MigrationView::of).toList(), MigrationView::id));
    }

    @GET
    @Path("/{id}")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "getMigration", summary = "Read a migration's state and progress")
    public Uni<MigrationView> get(@RestPath long id) {
        return store.get(id).map(MigrationView::of);
    }

    @GET
    @Path("/{id}/batches")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "listMigrationBatches", summary = "List a migration's batches, oldest first")
    public Uni<RestResponse<List<MigrationBatch>>> batches(
            @RestPath long id, @RestQuery @Nullable String state, @BeanParam Page page) {
        BatchState wanted = state == null ? null : Input.constant("state", state, BatchState.class);
        return store.batches(id, wanted, page.afterNumber(0), page.fetch())
                .map(found -> page.of(found, MigrationBatch::id));
    }

    @PATCH
    @Path("/{id}")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "retuneMigration", summary = "Change a migration's sizes, pause or limits while it runs")
    public Uni<MigrationView> changePace(@RestPath long id, @Nullable PaceChange body) {
        return store.changePace(id, Input.required("body", body)).map(MigrationView::of);
    }

    @POST
    @Path("/{id}/pause")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "pauseMigration", summary = "Pause a migration")
    public Uni<MigrationView> pause(@RestPath long id) {
        return migrations.pause(id).map(MigrationView::of);
    }

    @POST
    @Path("/{id}/resume")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "resumeMigration", summary = "Resume a paused migration")
    public Uni<MigrationView> resume(@RestPath long id) {
        return migrations.act(id, (lifecycle, kind) -> lifecycle.resume()).map(MigrationView::of);
    }

    @POST
    @Path("/{id}/retry")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "retryMigration", summary = "Retry a failed migration from where it failed")
    public Uni<MigrationView> retry(@RestPath long id) {
        return migrations.act(id, (lifecycle, kind) -> lifecycle.retry()).map(MigrationView::of);
    }

    @POST
    @Path("/{id}/cancel")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "cancelMigration", summary = "Stop a migration, and drop its index and guard trigger")
    public Uni<MigrationView> cancel(@RestPath long id) {
        return migrations.cancel(id).map(MigrationView::of);
    }

    @POST
    @Path("/{id}/finalize")
    @ResponseStatus(202)
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(
            operationId = "finalizeMigration",
            summary = "Run what is left without pauses, and prove that no row remains")
    public Uni<MigrationView> finalizeRows(@RestPath long id) {
        return migrations.act(id, (lifecycle, kind) -> lifecycle.finalizeRows()).map(MigrationView::of);
    }

    @POST
    @Path("/{id}/tighten")
    @ResponseStatus(202)
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(
            operationId = "tightenMigration",
            summary = "Add and validate the constraint that exactly one key is set")
    public Uni<MigrationView> tighten(@RestPath long id) {
        return migrations.act(id, MigrationLifecycle::tighten).map(MigrationView::of);
    }

    @POST
    @Path("/{id}/drop-guard")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(operationId = "dropMigrationGuard", summary = "Drop a migration's guard trigger")
    public Uni<MigrationView> dropGuard(@RestPath long id) {
        return migrations.dropGuard(id).map(MigrationView::of);
    }
}
