package dev.holdfast.feature.keeparound;

import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.catalog.SettingsTable;
import dev.holdfast.store.jobs.JobQueue;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PATCH;
import jakarta.ws.rs.Path;
import java.util.Set;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jspecify.annotations.Nullable;

/** The routes that read and change the installation's keep-around mode. */
@Path("/settings")
@Tag(name = "Keep-around")
public class SettingsResource {
    private final Database database;
    private final SettingsTable settings;
    private final JobQueue jobs;

    SettingsResource(Database database, SettingsTable settings, JobQueue jobs) {
        this.database = database;
        this.settings = settings;
        this.jobs = jobs;
    }

    /** The settings of the whole installation. In a change, absent fields stay as they are. */
    public record InstallationSettings(@Nullable KeepAroundMode keepAroundMode) {}

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getSettings", summary = "Read the installation's settings")
    public Uni<InstallationSettings> get() {
        return settings.keepAroundMode(database).map(InstallationSettings::new);
    }

    @PATCH
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(
            operationId = "updateSettings",
            summary = "Change the installation's settings, such as pausing keep-around")
    public Uni<InstallationSettings> update(InstallationSettings change) {
        KeepAroundMode mode = change.keepAroundMode();
        return mode == null
                ? get()
                : database.transaction(transaction -> settings.setKeepAroundMode(transaction, mode)
                                .call(() -> jobs.wake(transaction, Set.of(Cause.PAUSED), null, null)))
                        .replaceWith(change);
    }
}
