package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.feature.migrations.Rig.WORK;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.hasItem;

import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Requests that are refused, before anything changes. */
@Tag("slow")
class MigrationInputIT {
    private static int migrations;

    @BeforeAll
    static void createTables() {
        WORK.run("""
                CREATE TABLE input (id int PRIMARY KEY, a int, b int, needed int NOT NULL, words text, at timestamp, at_zone timestamptz,
                                    twice int GENERATED ALWAYS AS (id * 2) STORED);
                CREATE TABLE keyless (a int, b int);
                CREATE VIEW input_view AS SELECT id FROM input;
                CREATE TABLE ancestor (id int PRIMARY KEY, a int, b int); CREATE TABLE heir () INHERITS (ancestor)""");
        Rig.PLAIN.run("""
                CREATE TABLE owned (id int PRIMARY KEY, a int, b int);
                CREATE TABLE filtered (id int PRIMARY KEY, a int, b int);
                ALTER TABLE filtered ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY""");
        migrations = NODE.api().list("/migrations").size();
    }

    @AfterAll
    static void nothingWasStarted() {
        assertThat(NODE.api().list("/migrations")).hasSize(migrations);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {"database": "nowhere"}                              | database       | HOLDFAST_MIGRATIONS_DATABASES_NOWHERE_URL
            {"database": null}                                   | database       | required
            {"table": "nothing"}                                 | table          | not a table
            {"table": "input; DROP TABLE input"}                 | table          | not a table
            {"table": "a.b.c.d"}                                 | table          | not a table
            {"table": "in\\u0000put"}                            | table          | control characters
            {"table": "input_view"}                              | table          | not a table
            {"table": "keyless"}                                 | table          | no primary key
            {"table": "ancestor"}                                | table          | inheritance
            {"table": "pg_class"}                                | table          | system catalog
            {"database": "plain"}                                | table          | must own
            {"database": "plain", "table": "filtered"}           | table          | row security
            {"kind": "sql"}                                      | kind           | copy_column
            {"arguments": null}                                  | arguments      | required
            {"arguments": {"keys": ["a"]}}                       | arguments.keys | between 2
            {"arguments": {"keys": ["a", null]}}                 | arguments.keys | required
            {"arguments": {"keys": ["a", "A"]}}                  | arguments.keys | twice
            {"arguments": {"keys": ["a", "b) > 0 --"]}}          | arguments.keys | not a column
            {"arguments": {"keys": ["a", "id"]}}                 | arguments.keys | primary
            {"arguments": {"keys": ["a", "needed"]}}             | arguments.keys | NOT NULL
            {"arguments": {"keys": ["twice", "b"]}}              | arguments.keys | generated
            {"arguments": {"keys": ["a", "b"], "to": "b"}}       | arguments.to   | not for this kind
            {"batch_size": 0}                                    | batch_size     | between
            {"sub_batch_size": 0}                                | sub_batch_size | between
            {"pause_ms": -1}                                     | pause_ms       | between
            {"limits": {"weather": 1}}                           | limits         | wal_rate
            {"acknowledge": [null]}                              | acknowledge    | required
            {"kind": "copy_column", "arguments": {"from": "a", "to": "a"}}        | arguments.to | differ
            {"kind": "copy_column", "arguments": {"from": "a", "to": "needed"}}   | arguments.to | NOT NULL
            {"kind": "copy_column", "arguments": {"from": "at", "to": "at_zone"}} | arguments.to | depends on the session
            {"kind": "copy_column", "arguments": {"from": "words", "to": "a"}}    | arguments    | of type integer
            """)
    void aBadRequestIsRefusedByName(String change, String field, String complaint) {
        Map<String, Object> request = Job.clearing("input");
        request.putAll(new JsonObject(change).getMap());

        invalid(NODE.api().post("/migrations", request), field).body("detail", containsString(complaint));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            nothing  | id | id      | arguments.parent_table  | not a table
            input    | c  | id      | arguments.parent_column | not a column
            input    | a  | missing | arguments.on            | not a column
            input    | a  | b       | arguments.on            | unique index
            input    | a  | id      | table                   | permission denied for table input
            """)
    void aBadParentIsRefusedByName(String parent, String parentColumn, String on, String field, String complaint) {
        Map<String, ?> arguments =
                Map.of("column", "b", "parent_table", parent, "parent_column", parentColumn, "on", Map.of("a", on));

        invalid(NODE.api().post("/migrations", Job.request("plain", "owned", "backfill_from_parent", arguments)), field)
                .body("detail", containsString(complaint));
    }

    @Test
    void everyReaderOfAClearedColumnBlocksTheStartUntilItIsAcknowledged() {
        WORK.run("""
                CREATE TABLE widely_read (id int PRIMARY KEY, a int, b int); CREATE SCHEMA reports;
                CREATE VIEW reads_all AS SELECT * FROM widely_read;
                CREATE VIEW reads_kept AS SELECT a FROM widely_read;
                CREATE MATERIALIZED VIEW reports.totals AS SELECT sum(b) FROM widely_read;
                CREATE FUNCTION in_text() RETURNS int LANGUAGE sql AS 'SELECT B FROM Widely_Read';
                CREATE FUNCTION parsed() RETURNS int LANGUAGE sql RETURN (SELECT b FROM widely_read);
                CREATE FUNCTION of_row(widely_read) RETURNS int LANGUAGE sql AS 'SELECT $1.b';
                CREATE FUNCTION elsewhere() RETURNS int LANGUAGE sql AS 'SELECT b FROM input';
                CREATE FUNCTION kept_only() RETURNS int LANGUAGE sql AS 'SELECT abs(a) FROM widely_read'""");
        WORK.onUpdate("widely_read", "PERFORM NEW.b");

        problem(
                        NODE.api()
                                .post("/migrations", Job.clearing("widely_read", "acknowledge", List.of("reads_all"))),
                        409,
                        "dependents_found")
                .body("dependents.name", contains("in_text", "of_row", "parsed", "reports.totals", "widely_read_hook"))
                .body("dependents.kind", hasItem("materialized_view"));
    }

    @Test
    void anUnknownMigrationIsNotFoundAndNoneIsShownWithoutAToken() {
        Job unknown = new Job(NODE, 999_999);

        problem(NODE.api().get("/migrations/999999"), 404, "not_found");
        problem(NODE.api().get("/migrations/999999/batches"), 404, "not_found");
        problem(unknown.patch(Map.of("pause_ms", 1)), 404, "not_found");
        problem(unknown.post("pause"), 404, "not_found");
        problem(NODE.api().as(null).get("/migrations"), 401, "unauthenticated");
    }
}
