package dev.holdfast.feature.migrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A database that migrations work on, as its own application and its operator reach it. */
public record Db(String name, String url) {
    /** The setting that makes it known to a node. */
    public Map<String, String> setting() {
        return Map.of("HOLDFAST_MIGRATIONS_DATABASES_" + name.toUpperCase(Locale.ROOT) + "_URL", url);
    }

    /** Creates another database on the same server. */
    public Db sibling(String other) {
        return copy("template1", other);
    }

    public Db copy(String template, String other) {
        run("CREATE DATABASE " + other + " TEMPLATE " + template);
        return new Db(other, url.replaceFirst("/\\w+(\\?|$)", "/" + other + "$1"));
    }

    /** Runs statements, after filling in their {@code %s}. */
    public void run(String sql, Object... parts) {
        column(sql, parts);
    }

    public long count(String sql, Object... parts) {
        return Long.parseLong(column(sql, parts).get(0));
    }

    @SuppressWarnings("AnnotateFormatMethod") // Without parts it is no format, and % is the operator of SQL.
    public List<String> column(String sql, Object... parts) {
        try (Connection connection = Stores.connect(url);
                Statement statement = connection.createStatement()) {
            List<String> values = new ArrayList<>();
            if (statement.execute(parts.length == 0 ? sql : sql.formatted(parts))) {
                for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
                    values.add(rows.getString(1));
                }
            }
            return values;
        } catch (SQLException e) {
            throw new IllegalStateException(e.getMessage(), e);
        }
    }

    /** A transaction that has run {@code sql}, and stays open until it is closed. */
    public Connection holding(String sql) throws SQLException {
        Connection connection = Stores.connect(url);
        connection.setAutoCommit(false);
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
        return connection;
    }

    public void loadForge(long notes) throws IOException {
        run("SET forge.notes = " + notes + ";\n" + Files.readString(Path.of("examples/forge.sql")));
    }

    public void fixForgeTrigger() throws IOException {
        run(Files.readString(Path.of("examples/forge-fix-trigger.sql")));
    }

    /**
     * Makes the arrival of a migration's guard enable the other triggers of its table. Tests of the batches need
     * triggers that the check before the guard has not seen. This takes a superuser.
     */
    void enableTriggersWithGuards() {
        run("""
                CREATE FUNCTION enable_triggers() RETURNS event_trigger LANGUAGE plpgsql AS $$ DECLARE guarded text; BEGIN
                  SELECT tgrelid::regclass INTO guarded FROM pg_event_trigger_ddl_commands() JOIN pg_trigger ON oid = objid
                  WHERE starts_with(tgname, 'zz_holdfast_') AND tgrelid IN (SELECT tgrelid FROM pg_trigger WHERE tgenabled = 'D');
                  IF FOUND THEN EXECUTE 'ALTER TABLE ' || guarded || ' ENABLE TRIGGER USER'; END IF;
                END $$;
                CREATE EVENT TRIGGER enable_triggers ON ddl_command_end WHEN TAG IN ('CREATE TRIGGER')
                  EXECUTE FUNCTION enable_triggers()""");
    }

    /**
     * A table whose rows all have both keys, {@code a} and {@code b}. Once it has a guard, each update is noted in
     * {@code <table>_log}.
     */
    void dualKeyTable(String table, int rows) {
        run("""
                CREATE TABLE %1$s (id bigint PRIMARY KEY, a int, b int, CHECK (num_nonnulls(a, b) >= 1))
                  WITH (autovacuum_enabled = false);
                INSERT INTO %1$s SELECT n, 1, 2 FROM generate_series(1, %2$s) n;
                CREATE TABLE %1$s_log (id bigint);
                CREATE FUNCTION %1$s_log() RETURNS trigger LANGUAGE plpgsql
                  AS 'BEGIN INSERT INTO %1$s_log VALUES (NEW.id); RETURN NULL; END';
                CREATE TRIGGER log AFTER UPDATE ON %1$s FOR EACH ROW EXECUTE FUNCTION %1$s_log();
                ALTER TABLE %1$s DISABLE TRIGGER log
                """, table, rows);
    }

    /** Has each update of a row run some PL/pgSQL first, in place of what was given before. */
    void onUpdate(String table, String code) {
        run("""
                CREATE OR REPLACE FUNCTION %1$s_hook() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN %2$s; RETURN NEW; END $$;
                CREATE OR REPLACE TRIGGER hook BEFORE UPDATE ON %1$s FOR EACH ROW EXECUTE FUNCTION %1$s_hook()
                """, table, code);
    }

    /** As {@link #onUpdate}, but only from when the table has a guard. */
    void onUpdateOnceGuarded(String table, String code) {
        onUpdate(table, code);
        run("ALTER TABLE %s DISABLE TRIGGER hook", table);
    }

    long dualKeyRows(String table) {
        return count("SELECT count(*) FROM %s WHERE num_nonnulls(a, b) > 1", table);
    }

    void assertEachRowChangedOnce(String table) {
        assertThat(dualKeyRows(table)).isZero();
        assertThat(count("SELECT count(*) FROM %s_log", table))
                .isEqualTo(count("SELECT count(DISTINCT id) FROM %s_log", table))
                .isEqualTo(count("SELECT count(*) FROM %s", table));
    }

    List<String> checks(String table) {
        return column(
                "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = '%s'::regclass AND contype = 'c' ORDER BY oid",
                table);
    }

    /** The kinds of object that a migration has in the database now. */
    List<String> objectsOf(long migration) {
        return column("""
                SELECT 'function' FROM pg_proc WHERE starts_with(proname, 'holdfast_%1$s_')
                UNION SELECT 'trigger' FROM pg_trigger WHERE starts_with(tgname, 'zz_holdfast_%1$s_')
                UNION SELECT CASE WHEN indisvalid THEN 'index' ELSE 'invalid index' END
                  FROM pg_index JOIN pg_class ON oid = indexrelid WHERE starts_with(relname, 'holdfast_%1$s_')
                ORDER BY 1
                """, migration);
    }

    /** Waits until a migration's statement with this text in it is waiting for something. */
    void awaitWaiting(String text) {
        await().pollInterval(Duration.ofMillis(20)).until(() -> count("""
                SELECT count(*) FROM pg_stat_activity WHERE application_name = 'holdfast migration' AND state = 'active'
                  AND wait_event_type IN ('Lock', 'Timeout') AND strpos(query, '%s') > 0
                """, text) > 0);
    }
}
