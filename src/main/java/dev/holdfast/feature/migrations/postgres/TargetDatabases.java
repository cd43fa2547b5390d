package dev.holdfast.feature.migrations.postgres;

import static dev.holdfast.platform.async.Unis.failIf;
import static dev.holdfast.platform.async.Unis.fromFuture;
import static dev.holdfast.platform.async.Unis.when;
import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.db.PostgresUrl;
import dev.holdfast.platform.db.TlsFallbackFactory;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.PgConnection;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Connects to the target databases, which are the databases that the settings open to migrations. */
@Singleton
public class TargetDatabases {
    private static final int OLDEST_VERSION = 14;

    private final Vertx vertx;
    private final Map<String, Secret> urls;
    private final Map<String, TlsFallbackFactory> factories = new ConcurrentHashMap<>();

    TargetDatabases(Vertx vertx, Settings settings) {
        this.vertx = vertx;
        this.urls = settings.migrationDatabases();
    }

    public Set<String> names() {
        return urls.keySet();
    }

    /** Returns the name under which the settings know {@code database}, and refuses an unknown one. */
    public String resolve(@Nullable String database) {
        String name = Input.line("database", database, 255).strip().toLowerCase(Locale.ROOT);
        if (!urls.containsKey(name)) {
            String setting = "HOLDFAST_MIGRATIONS_DATABASES_" + name.toUpperCase(Locale.ROOT) + "_URL";
            throw Input.invalid("database", name + " is unknown to this node. Set " + setting);
        }
        return name;
    }

    /**
     * Runs {@code work} on a connection of its own. There is no pool, because the work is long, and because a retry
     * must not inherit a connection that is read-only or leads to a former primary.
     */
    public <T> Uni<T> withSession(String database, Function<TargetSession, Uni<T>> work) {
        return connected(
                database,
                session -> session.backend()
                        .call(backend -> requireUsable(database, session, backend))
                        .chain(session::configure)
                        .chain(() -> work.apply(session)));
    }

    private Uni<?> requireUsable(String database, TargetSession session, TargetSession.Backend backend) {
        int major = backend.version() / 10_000;
        if (major < OLDEST_VERSION) {
            String complaint = "%s runs PostgreSQL %d, and migrations need %d or later";
            throw Input.invalid("database", complaint.formatted(database, major, OLDEST_VERSION));
        }
        if (backend.standby()) {
            throw TargetFailure.standby(database);
        }
        return when(backend.pooled(), () -> requireOwnBackend(database, session, backend));
    }

    /**
     * Refuses a pooler in transaction mode. Such a pooler gives this connection's server process to a second client, or
     * gives this connection another process.
     */
    private Uni<?> requireOwnBackend(String database, TargetSession session, TargetSession.Backend first) {
        String complaint = database + " is reached through a pooler in transaction or statement mode, which loses a"
                + " migration's settings and its lock. Connect directly, or in session mode";
        return connected(database, TargetSession::backend)
                .chain(other ->
                        session.backend().map(again -> other.pid() != first.pid() && again.pid() == first.pid()))
                .chain(own -> failIf(!own, () -> Input.invalid("database", complaint)));
    }

    private <T> Uni<T> connected(String database, Function<TargetSession, Uni<T>> work) {
        PgConnectOptions options = PostgresUrl.parse(requireNonNull(urls.get(database)))
                .addProperty("application_name", "holdfast migration");
        // The client sends this startup parameter by default, and PgBouncer refuses it. The session sets it later.
        options.getProperties().remove("extra_float_digits");
        options.setTcpKeepAlive(true).setConnectTimeout(5000);
        TlsFallbackFactory factory =
                factories.computeIfAbsent(database, name -> new TlsFallbackFactory(vertx, options));
        return fromFuture(() -> factory.connect(vertx.getOrCreateContext(), options))
                .ifNoItem()
                .after(Duration.ofSeconds(10))
                .fail()
                .onFailure()
                .transform(failure -> TargetFailure.from(database, failure))
                .map(connection -> new TargetSession(database, PgConnection.cast(connection)))
                .chain(session -> work.apply(session).onTermination().invoke(session::close));
    }
}
