package dev.holdfast.feature.settings;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;
import static dev.holdfast.platform.async.Unis.whenPresent;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.access.Needs;
import dev.holdfast.platform.access.Scope;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.outbound.Endpoint;
import dev.holdfast.platform.outbound.OutboundClient;
import dev.holdfast.store.catalog.KeepAroundMode;
import dev.holdfast.store.catalog.SettingsTable;
import dev.holdfast.store.jobs.JobQueue;
import dev.holdfast.store.nodes.FeatureLevel;
import dev.holdfast.store.nodes.MixedVersions;
import io.smallrye.mutiny.Uni;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.PATCH;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import java.net.URL;
import java.util.Optional;
import java.util.Set;
import org.eclipse.microprofile.openapi.annotations.Operation;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.eclipse.microprofile.openapi.annotations.tags.Tag;
import org.jboss.resteasy.reactive.ResponseHeader;
import org.jspecify.annotations.Nullable;

/** The routes that read and change the settings of the whole installation. */
@Path("/settings")
@Tag(name = "Policy")
public class SettingsResource {
    private static final String URL = "push_check_url";

    private final Database database;
    private final SettingsTable settings;
    private final JobQueue jobs;
    private final OutboundClient outbound;
    private final MixedVersions mixedVersions;

    SettingsResource(
            Database database,
            SettingsTable settings,
            JobQueue jobs,
            OutboundClient outbound,
            MixedVersions mixedVersions) {
        this.database = database;
        this.settings = settings;
        this.jobs = jobs;
        this.outbound = outbound;
        this.mixedVersions = mixedVersions;
    }

    public record InstallationSettings(
            KeepAroundMode keepAroundMode,

            @Schema(description = "While keep-around is paused, the mode that it had before.")
            @JsonInclude(JsonInclude.Include.NON_NULL)
            @Nullable
            KeepAroundMode modeBeforePause,

            @Schema(description = "Shown only to an unlimited admin, because it may hold a secret.") @Nullable
            String pushCheckUrl,

            @Schema(description = "Signs the requests to the push check. Shown only in the answer that makes it.")
            @JsonInclude(JsonInclude.Include.NON_NULL)
            @Nullable
            String pushCheckSecret) {}

    /** Absent fields stay as they are. The URL is a node of JSON, which tells null from an absent field. */
    public record SettingsChange(
            @Nullable KeepAroundMode keepAroundMode,

            @Schema(implementation = String.class, description = "Null or an empty text removes the push check.")
            @Nullable
            JsonNode pushCheckUrl,

            @Schema(description = "Makes a new secret although the URL stays the same.") @Nullable
            Boolean renewPushCheckSecret) {}

    @GET
    @Needs(Scope.READ)
    @Operation(operationId = "getSettings", summary = "Read the installation's settings")
    public Uni<InstallationSettings> get(@Context Caller caller) {
        return read(database, caller, Optional.empty());
    }

    @PATCH
    @ResponseHeader(name = "Cache-Control", value = "no-store")
    @Needs(value = Scope.ADMIN, unlimited = true)
    @Operation(
            operationId = "updateSettings",
            summary = "Change the installation's settings: the keep-around mode and the push check")
    public Uni<InstallationSettings> update(@Context Caller caller, SettingsChange change) {
        return newUrl(change.pushCheckUrl())
                .chain(url -> database.transaction(transaction -> setMode(transaction, change.keepAroundMode())
                        .chain(() -> setPushCheck(transaction, change, url))
                        .chain(newKey -> read(transaction, caller, newKey))));
    }

    private Uni<InstallationSettings> read(Sql sql, Caller caller, Optional<Secret> newKey) {
        Uni<Optional<Secret>> shownUrl = caller.unlimitedAdmin() ? settings.pushCheckUrl(sql) : just(Optional.empty());
        return shownUrl.chain(url -> settings.keepAroundMode(sql)
                .chain(mode -> settings.modeBeforePause(sql)
                        .map(before -> new InstallationSettings(
                                mode,
                                before.orElse(null),
                                url.map(Secret::reveal).orElse(null),
                                newKey.map(Secret::reveal).orElse(null)))));
    }

    /** Empty if the field gives no URL. */
    private Uni<Optional<Secret>> newUrl(@Nullable JsonNode field) {
        if (field == null || field.isNull() || "".equals(field.textValue())) {
            return just(Optional.empty());
        }
        if (!field.isTextual()) {
            throw Input.invalid(URL, "must be a URL as text, or null");
        }
        return outbound.checkUrl(URL, field.textValue().strip())
                .call(() -> mixedVersions.requireNone(FeatureLevel.POLICY, "the push check"))
                .map(Optional::of);
    }

    private Uni<Void> setMode(Sql transaction, @Nullable KeepAroundMode mode) {
        return whenPresent(
                Optional.ofNullable(mode),
                given -> settings.setKeepAroundMode(transaction, given)
                        .call(() -> jobs.wake(transaction, Set.of(Cause.PAUSED), null, null)));
    }

    /** Gives the new key, if there is one. The same URL keeps its key, so that applying a configuration again breaks no signature. */
    private Uni<Optional<Secret>> setPushCheck(Sql transaction, SettingsChange change, Optional<Secret> url) {
        Secret key = Endpoint.newKey();
        Uni<Boolean> keyStored = url.isPresent()
                ? settings.setPushCheck(transaction, new Endpoint(url.get(), key))
                : when(change.pushCheckUrl() != null, () -> settings.removePushCheck(transaction))
                        .replaceWith(false);
        if (Boolean.TRUE.equals(change.renewPushCheckSecret())) {
            return keyStored.chain(() -> renewKey(transaction, key)).replaceWith(Optional.of(key));
        }
        return keyStored.map(stored -> stored ? Optional.of(key) : Optional.empty());
    }

    private Uni<Void> renewKey(Sql transaction, Secret key) {
        return settings.setPushCheckKey(transaction, key)
                .chain(stored -> failIf(!stored, () -> Input.invalid("renew_push_check_secret", "needs a " + URL)));
    }
}
