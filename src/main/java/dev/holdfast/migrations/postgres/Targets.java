package dev.holdfast.migrations.postgres;

import static java.util.Objects.requireNonNull;

import dev.holdfast.config.Secret;
import dev.holdfast.config.Settings;
import dev.holdfast.db.Futures;
import dev.holdfast.db.PostgresUrl;
import dev.holdfast.problem.Input;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.PgConnection;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The databases that the settings open to migrations. */
@Singleton
public class Targets {
    private final Vertx vertx;
    private final Map<String, Secret> urls;

    Targets(Vertx vertx, Settings settings) {
        this.vertx = vertx;
        this.urls = settings.migrationDatabases();
    }

    public Set<String> names() {
        return urls.keySet();
    }

    /** The name under which the settings know {@code database}. */
    public String resolve(@Nullable String database) {
        String name = Input.line("database", database, 255).strip().toLowerCase(Locale.ROOT);
        if (!urls.containsKey(name)) {
            throw Input.invalid(
                    "database",
                    "%s is unknown to this node. Set HOLDFAST_MIGRATIONS_DATABASES_%s_URL"
                            .formatted(name, name.toUpperCase(Locale.ROOT)));
        }
        return name;
    }

    /**
     * Runs {@code work} on a connection of its own. There is no pool: work is long, and a retry must not inherit a
     * connection that was opened read-only or to a former primary.
     */
    public <T> Uni<T> withSession(String database, Function<Session, Uni<T>> work) {
        PgConnectOptions options = PostgresUrl.parse(requireNonNull(urls.get(database)))
                .addProperty("application_name", "holdfast migration");
        options.setTcpKeepAlive(true).setConnectTimeout(5000);
        return Futures.uni(() -> PgConnection.connect(vertx, options))
                .ifNoItem()
                .after(Duration.ofSeconds(10))
                .fail()
                .onFailure()
                .transform(failure -> TargetFailure.from(database, failure))
                .map(connection -> new Session(database, connection))
                .chain(session -> session.configure()
                        .chain(() -> work.apply(session))
                        .onTermination()
                        .invoke(session::close));
    }
}
