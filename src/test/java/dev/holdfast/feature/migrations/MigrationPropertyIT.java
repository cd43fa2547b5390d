package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.feature.migrations.Rig.PLAIN;
import static dev.holdfast.feature.migrations.Rig.WORK;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.harness.Stores;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * On each {@link TableCase}, a migration and its guard give exactly the rows of a plain {@code UPDATE}, or the migration
 * is refused with nothing changed. {@code -Dholdfast.migration.rounds=20} tries more combinations.
 */
@Tag("slow")
class MigrationPropertyIT {
    private static Connection application;
    private static Connection oracle;

    static Stream<TableCase> cases() {
        return LongStream.rangeClosed(1, Long.getLong("holdfast.migration.rounds", 1))
                .boxed()
                .flatMap(seed -> TableCase.round(seed).stream());
    }

    @BeforeAll
    static void connect() throws SQLException {
        application = Stores.connect(PLAIN.url());
        oracle = Stores.connect(WORK.url());
        run(oracle, "SET search_path = public, ext");
    }

    @AfterAll
    static void disconnect() throws SQLException {
        application.close();
        oracle.close();
    }

    @ParameterizedTest
    @MethodSource("cases")
    void aMigrationEqualsAPlainUpdateOrIsRefused(TableCase given) throws SQLException {
        run(application, given.create());
        if (given.refusal() == null) {
            assertEqualsPlainUpdate(given);
        } else {
            assertRefused(given);
        }
    }

    private static void assertRefused(TableCase given) throws SQLException {
        List<String> rows = rows(given);
        List<String> objects = objects();

        problem(NODE.api().post("/migrations", given.request()), 400, "invalid_argument")
                .body("detail", containsString(given.refusal()));

        assertThat(rows(given)).isEqualTo(rows);
        assertThat(objects()).isEqualTo(objects);
    }

    private static void assertEqualsPlainUpdate(TableCase given) throws SQLException {
        List<String> expected = afterPlainUpdate(given);
        assertThat(expected).as(given.toString()).isNotEqualTo(rows(given));

        Job job = Rig.start(given.request());
        Map<String, Object> ended = job.awaitThat(now -> !now.get("state").equals("active"));

        assertThat(ended)
                .as(given.toString())
                .containsEntry("state", "finished")
                .containsEntry("last_error", null);
        assertThat(rows(given)).as(given.toString()).isEqualTo(expected);
        assertThat(job.batches())
                .as("one pass")
                .allMatch(batch -> batch.get("pass").equals(1));

        run(application, "DELETE FROM " + given.table() + "; " + given.insert());
        assertThat(withoutCount(rows(given))).as("inserts into %s", given).isEqualTo(withoutCount(expected));
        for (String value : given.columns().a().sql()) {
            run(application, "UPDATE " + given.table() + " SET a = " + value);
            assertThat(rows(given)).as("a = %s in %s", value, given).isEqualTo(afterPlainUpdate(given));
        }
        assertThat(job.finalizeRows()).containsEntry("last_error", null);
    }

    /** The guard is off meanwhile, so that it has no part in what is expected. */
    private static List<String> afterPlainUpdate(TableCase given) throws SQLException {
        List<String> guards = run(
                oracle,
                "SELECT tgname FROM pg_trigger WHERE tgname LIKE 'zz_holdfast%' AND tgrelid = '" + given.table()
                        + "'::regclass");
        run(oracle, "BEGIN");
        try {
            for (String guard : guards) {
                run(oracle, "DROP TRIGGER " + guard + " ON " + given.table());
            }
            run(oracle, given.plainUpdate());
            return rows(given);
        } finally {
            run(oracle, "ROLLBACK");
        }
    }

    private static List<String> rows(TableCase given) throws SQLException {
        return run(oracle, "SELECT t::text FROM " + given.table() + " t ORDER BY k");
    }

    private static List<String> withoutCount(List<String> rows) {
        return rows.stream().map(row -> row.replaceFirst(",\\d+\\)$", ")")).toList();
    }

    private static List<String> objects() throws SQLException {
        return run(oracle, """
                SELECT relname FROM pg_class WHERE relname ~ 'holdfast' UNION SELECT proname FROM pg_proc WHERE proname ~ 'holdfast'
                ORDER BY 1""");
    }

    private static List<String> run(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            List<String> values = new ArrayList<>();
            if (statement.execute(sql)) {
                for (ResultSet rows = statement.getResultSet(); rows.next(); ) {
                    values.add(rows.getString(1));
                }
            }
            return values;
        }
    }
}
