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
 * Hands what {@link Main} prepared to Quarkus. Passwords go through beans: as properties they would be searched for
 * expressions, and a dollar sign would change them.
 */
@Singleton
@Unremovable
class QuarkusSetup implements CredentialsProvider {
    private static @Nullable StartupResult current;

    static void use(StartupResult prepared) {
        current = prepared;
        System.setProperty(
                "quarkus.datasource.jdbc.url",
                new PostgresUrl(prepared.settings().databaseUrl()).jdbc());
        System.setProperty("quarkus.datasource.jdbc.new-connection-sql", SessionSetup.SCRIPT);
        // Workers need the other half, and every step of a write that crosses to another loop has to wake that one.
        System.setProperty(
                "holdfast.event-loops", Integer.toString((Runtime.getRuntime().availableProcessors() + 1) / 2));
        use(prepared.settings().telemetry(), prepared.settings().node().name());
    }

    private static void use(Settings.Telemetry telemetry, String node) {
        System.setProperty("quarkus.log.console.json.enabled", Boolean.toString(telemetry.jsonLogs()));
        System.setProperty("holdfast.node", node);
        if (telemetry.tracesUrl() != null) {
            System.setProperty("quarkus.otel.sdk.disabled", "false");
            System.setProperty(
                    "quarkus.otel.exporter.otlp.endpoint", telemetry.tracesUrl().toString());
        }
    }

    /** Mutiny would wrap every callback to propagate contexts, of which application.properties leaves none. */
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
        return Map.of(
                USER_PROPERTY_NAME,
                url.user(),
                PASSWORD_PROPERTY_NAME,
                url.password().reveal());
    }
}
