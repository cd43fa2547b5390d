package dev.holdfast.store.nodes;

import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.OperatorSettings;
import io.quarkus.flyway.FlywayConfigurationCustomizer;
import jakarta.inject.Singleton;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.callback.BaseCallback;
import org.flywaydb.core.api.callback.Callback;
import org.flywaydb.core.api.callback.Context;
import org.flywaydb.core.api.callback.Event;
import org.flywaydb.core.api.configuration.FluentConfiguration;

/**
 * A check that stops the start, before the schema is migrated, while a node of 0.1.0 runs. That version can neither talk to this one nor
 * work on its schema. A recent heartbeat may be the last of a node that has just stopped, so the gate waits for another.
 */
@Singleton
class UpgradeGate implements FlywayConfigurationCustomizer {
    private static final Duration POLL = Duration.ofMillis(200);

    @Override
    public void customize(FluentConfiguration flyway) {
        List<Callback> callbacks = new ArrayList<>(List.of(flyway.getCallbacks()));
        callbacks.add(new BeforeMigrate());
        flyway.callbacks(callbacks.toArray(Callback[]::new));
    }

    private static void requireOldNodesStopped(Connection connection) throws SQLException {
        Map<String, String> first = oldHeartbeats(connection);
        long silentAt = System.nanoTime() + Node.UNHEALTHY_AFTER.toNanos();
        Map<String, String> latest = first;
        while (!latest.isEmpty() && silentAt - System.nanoTime() > 0) {
            LockSupport.parkNanos(POLL.toNanos());
            latest = oldHeartbeats(connection);
            latest.forEach((node, heartbeat) -> {
                if (!heartbeat.equals(first.get(node))) {
                    throw new BadSetting(
                            OperatorSettings.DATABASE_URL,
                            "is in use by nodes of Holdfast 0.1.0, such as " + node + ", and this version cannot run"
                                    + " beside them. Stop all of them, then start this version on each."
                                    + " The database was not changed.");
                }
            });
        }
    }

    /** The recent heartbeats of old nodes, by node. There are none if {@code cluster_salt} exists, which only a migrated schema has. */
    private static Map<String, String> oldHeartbeats(Connection connection) throws SQLException {
        Map<String, String> heartbeats = new HashMap<>();
        try (Statement statement = connection.createStatement();
                ResultSet old = statement.executeQuery(
                        "SELECT WHERE to_regclass('nodes') IS NOT NULL AND to_regclass('cluster_salt') IS NULL")) {
            if (old.next()) {
                try (ResultSet rows = statement.executeQuery(
                        "SELECT name, heartbeat_at::text FROM nodes WHERE heartbeat_at > clock_timestamp() - interval '"
                                + Node.UNHEALTHY_AFTER.toSeconds() + " seconds'")) {
                    while (rows.next()) {
                        heartbeats.put(rows.getString(1), rows.getString(2));
                    }
                }
            }
        }
        return heartbeats;
    }

    private static final class BeforeMigrate extends BaseCallback {
        @Override
        public boolean supports(Event event, Context context) {
            return event == Event.BEFORE_MIGRATE;
        }

        /** No transaction, so that each query sees the latest heartbeats whatever the database's default isolation is. */
        @Override
        public boolean canHandleInTransaction(Event event, Context context) {
            return false;
        }

        @Override
        public void handle(Event event, Context context) {
            try {
                requireOldNodesStopped(context.getConnection());
            } catch (SQLException e) {
                throw new FlywayException("The nodes' heartbeats cannot be read", e);
            }
        }
    }
}
