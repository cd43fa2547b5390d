package dev.holdfast.app.startup;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.PostgresUrl;
import dev.holdfast.platform.db.SessionSetup;
import io.quarkus.arc.Unremovable;
import io.quarkus.credentials.CredentialsProvider;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.redis.client.RedisOptions;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The bridge that hands what {@link Main} prepared to Quarkus. Passwords go through beans and not through properties, because Quarkus
 * expands expressions in a property, so a dollar sign would change the password.
 */
@Singleton
@Unremovable
class QuarkusSetup implements CredentialsProvider {
    private static @Nullable StartupResult current;

    static void use(StartupResult prepared) {
        current = prepared;
        Settings settings = prepared.settings();
        System.setProperty("quarkus.datasource.jdbc.url", new PostgresUrl(settings.databaseUrl()).jdbc());
        System.setProperty("quarkus.datasource.jdbc.new-connection-sql", SessionSetup.SCRIPT);
        // Half the processors get event loops. Workers need the rest, and each step of a write that changes loops must
        // wake one.
        System.setProperty(
                "holdfast.event-loops", Integer.toString((Runtime.getRuntime().availableProcessors() + 1) / 2));
        Settings.Telemetry telemetry = settings.telemetry();
        System.setProperty("quarkus.log.console.json.enabled", Boolean.toString(telemetry.jsonLogs()));
        System.setProperty("holdfast.node", settings.node().name());
        if (telemetry.tracesUrl() != null) {
            System.setProperty("quarkus.otel.sdk.disabled", "false");
            System.setProperty(
                    "quarkus.otel.exporter.otlp.endpoint", telemetry.tracesUrl().toString());
        }
    }

    /** Mutiny would wrap every callback to propagate contexts, although application.properties leaves no context to propagate. */
    void dropContextPropagation(@Observes @Priority(0) StartupEvent start) {
        Infrastructure.clearInterceptors();
    }

    @Produces
    @Singleton
    StartupResult prepared() {
        return requireNonNull(current, "Holdfast must be started through its Main");
    }

    @Produces
    @Singleton
    Settings settings() {
        return prepared().settings();
    }

    @Produces
    @Singleton
    RedisOptions redis() {
        return prepared().redis().options();
    }

    @Override
    public Map<String, String> getCredentials(String provider) {
        PostgresUrl url = new PostgresUrl(settings().databaseUrl());
        String password = url.password().reveal();
        return Map.of(USER_PROPERTY_NAME, url.user(), PASSWORD_PROPERTY_NAME, password);
    }
}
