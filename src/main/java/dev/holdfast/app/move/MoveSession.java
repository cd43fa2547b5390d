package dev.holdfast.app.move;

import dev.holdfast.platform.db.PostgresUrl;
import dev.holdfast.platform.db.SessionSetup;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.postgresql.copy.CopyManager;
import org.postgresql.core.BaseConnection;

/**
 * One transaction on the source or on the target, which reads one snapshot. Closing it rolls back what is not committed. Both sides run
 * {@link SessionSetup#SCRIPT}, so they write equal values as equal text.
 */
final class MoveSession implements AutoCloseable {
    private final Connection connection;

    MoveSession(PostgresUrl url) throws SQLException {
        connection = DriverManager.getConnection(
                url.jdbc() + "&tcpKeepAlive=true", url.user(), url.password().reveal());
        try {
            execute(SessionSetup.SCRIPT);
            connection.setAutoCommit(false);
            execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ");
        } catch (SQLException e) {
            connection.close();
            throw e;
        }
    }

    void execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            statement.execute(sql);
        }
    }

    /** The first column of each row, as text. */
    List<String> column(String query) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery(query)) {
            List<String> values = new ArrayList<>();
            while (rows.next()) {
                values.add(rows.getString(1));
            }
            return values;
        }
    }

    /** Not through PGConnection, whose package has annotations that are missing from the class path. The checks would warn of that. */
    CopyManager copies() throws SQLException {
        return new CopyManager(connection.unwrap(BaseConnection.class));
    }

    void commit() throws SQLException {
        connection.commit();
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
