package dev.holdfast.app.startup;

import static java.util.Objects.requireNonNull;

import dev.holdfast.platform.config.BadSetting;
import dev.holdfast.platform.config.OperatorSettings;
import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.PostgresUrl;
import dev.holdfast.platform.db.ServerState;
import dev.holdfast.platform.db.SessionSetup;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** A check that stops the start, before anything is written, if Holdfast cannot work with the server at the database's URL. */
final class PostgresCheck {
    private static final int ANSWER_MILLIS = 15_000;
    private static final int POOLER_ROUNDS = 4;

    private PostgresCheck() {}

    /**
     * Runs the check, and returns a warning if the server is usable but unsafe.
     *
     * @throws BadSetting with what the operator must change
     */
    static Optional<String> run(Secret text) {
        PostgresUrl url = new PostgresUrl(text);
        try (Connection connection = connect(url);
                Connection other = connect(url)) {
            // This comes first, because a pooler that shares sessions would pass our session settings on to its other
            // clients.
            if (!haveOwnSessions(connection, other)) {
                throw refusal("a pooler in transaction or statement mode, which keeps neither settings nor prepared"
                        + " statements. Use session mode (pool_mode = session), or connect directly.");
            }
            ServerState state = state(connection);
            if (state.objection().isPresent()) {
                throw refusal(state.objection().get());
            }
            // This is only a warning, because servers that keep their log on other machines also report fsync as off.
            return state.syncs()
                    ? Optional.empty()
                    : Optional.of("PostgreSQL runs with fsync off, so a power loss can lose acknowledged writes.");
        } catch (SQLException e) {
            throw new BadSetting(
                    OperatorSettings.DATABASE_URL,
                    "gives no connection to PostgreSQL at " + url.address() + " ("
                            + String.valueOf(e.getMessage()).replaceAll("\\s+", " ")
                            + "). Check the host, port, user, password and database, and that the server runs.");
        }
    }

    private static Connection connect(PostgresUrl url) throws SQLException {
        Connection connection = DriverManager.getConnection(
                url.jdbc(), url.user(), url.password().reveal());
        connection.setNetworkTimeout(Runnable::run, ANSWER_MILLIS);
        return connection;
    }

    /**
     * Whether each connection has a PostgreSQL backend to itself. A pooler that reuses the latest backend gives both connections the same
     * backend. A pooler that takes its backends in turn gives one connection two different backends.
     */
    private static boolean haveOwnSessions(Connection one, Connection other) throws SQLException {
        String ofOne = backend(one);
        String ofOther = backend(other);
        boolean own = !ofOne.equals(ofOther);
        for (int round = 0; own && round < POOLER_ROUNDS; round++) {
            own = backend(other).equals(ofOther) && backend(one).equals(ofOne);
        }
        return own;
    }

    private static String backend(Connection connection) throws SQLException {
        return requireNonNull(row(connection, "SELECT pg_backend_pid() AS pid").get("pid"));
    }

    private static ServerState state(Connection connection) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(SessionSetup.SCRIPT);
        }
        Map<String, String> row = row(connection, ServerState.QUERY);
        return ServerState.of(column -> requireNonNull(row.get(column)));
    }

    private static Map<String, String> row(Connection connection, String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet results = statement.executeQuery(query)) {
            results.next();
            Map<String, String> row = new HashMap<>();
            for (int column = 1; column <= results.getMetaData().getColumnCount(); column++) {
                row.put(results.getMetaData().getColumnLabel(column), results.getString(column));
            }
            return row;
        }
    }

    private static BadSetting refusal(String objection) {
        return new BadSetting(OperatorSettings.DATABASE_URL, "leads to " + objection);
    }
}
