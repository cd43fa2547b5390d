package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.FORGE;
import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.feature.migrations.ForgeApplication.Action;
import io.restassured.path.json.JsonPath;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The example of docs/migrations.md, with an application at work throughout. */
class ForgeExampleIT {
    private static final int NOTES = 10_000;
    private static final String FUNCTION = "fill_wiki_mention_namespace";

    @BeforeEach
    void loadTheExample() throws IOException {
        FORGE.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
        FORGE.loadForge(NOTES);
    }

    @Test
    void withoutTheStepsAnEarlyConstraintBreaksUpdatesOfOldNotes() {
        try (ForgeApplication application = new ForgeApplication(FORGE, NOTES)) {
            application.awaitMoreWork();
            assertThat(application.failures()).isEmpty();

            FORGE.run(
                    "ALTER TABLE notes ADD CONSTRAINT early CHECK (num_nonnulls(project_id, namespace_id, organization_id) = 1) NOT VALID");

            await().until(() -> application.failures().containsKey(Action.RESOLVE));
            assertThat(application.failures().get(Action.RESOLVE)).contains("violates check constraint \"early\"");
        }
    }

    @Test
    void withoutTheStepsClearingTheColumnBreaksMentions() {
        try (ForgeApplication application = new ForgeApplication(FORGE, NOTES)) {
            application.awaitMoreWork();
            assertThat(application.failures()).isEmpty();

            FORGE.run(
                    "BEGIN; LOCK notes IN EXCLUSIVE MODE; UPDATE notes SET namespace_id = NULL WHERE project_id IS NOT NULL; COMMIT");

            await().until(() -> application.failures().containsKey(Action.MENTION));
            assertThat(application.failures().get(Action.MENTION)).contains("null value in column \"namespace_id\"");
        }
    }

    @Test
    void withTheStepsTheConstraintArrivesAndTheApplicationNeverFails() throws IOException {
        Job job;
        try (ForgeApplication application = new ForgeApplication(FORGE, NOTES)) {
            problem(NODE.api().post("/migrations", Job.cleaningNotes("forge")), 409, "dependents_found")
                    .body("dependents", contains(Map.of("name", FUNCTION, "kind", "function")))
                    .body("detail", containsString("repairs nothing"));
            FORGE.fixForgeTrigger();

            job = Rig.start(
                    Job.cleaningNotes("forge", "acknowledge", List.of(FUNCTION), "batch_size", 2000, "pause_ms", 20));
            problem(job.post("tighten"), 409, "invalid_state");
            assertThat(job.awaitState("finished"))
                    .containsEntry("progress", 1.0)
                    .containsEntry("guarded", true);
            application.awaitMoreWork();
            problem(job.post("tighten"), 409, "invalid_state");
            job.finalizeRows();
            assertThat(job.tighten()).containsEntry("tightening", "done");
            application.awaitMoreWork();

            assertThat(application.failures()).isEmpty();
        }
        assertThat(FORGE.checks("notes"))
                .containsExactly("CHECK ((num_nonnulls(project_id, namespace_id, organization_id) = 1))");
        assertThat(FORGE.column("""
                SELECT concat_ws(' ', count(project_id), count(namespace_id), count(organization_id))
                FROM notes WHERE id <= 3 * %s""", NOTES)).containsExactly("9100 700 200");
        assertThat(FORGE.column("""
                SELECT DISTINCT m.namespace_id = 100000 + project_id FROM wiki_mentions m JOIN notes n ON n.id = note_id
                """)).containsExactly("t");
        assertThat(FORGE.objectsOf(job.id())).containsExactly("function", "trigger");

        job.post("drop-guard").statusCode(200);
        assertThat(job.awaitField("step", null)).containsEntry("guarded", false);
        assertThat(FORGE.objectsOf(job.id())).isEmpty();
    }

    @Test
    void aDryRunShowsEveryStatementAndChangesNothing() {
        int migrations = NODE.api().list("/migrations").size();

        JsonPath plan = NODE.api()
                .post("/migrations", Job.cleaningNotes("forge", "dry_run", true))
                .statusCode(200)
                .extract()
                .jsonPath();

        assertThat(plan.getLong("estimated_rows")).isEqualTo(7900);
        assertThat(plan.<String, Integer>getMap("estimated_rows_by_column"))
                .isEqualTo(Map.of("namespace_id", 7800, "organization_id", 100));
        assertThat(plan.<String>getList("unacknowledged")).containsExactly(FUNCTION);
        assertThat(plan.<String>getList("statements.step")).doesNotContain("check_values");
        assertThat(String.join("\n", plan.<String>getList("statements.sql")))
                .containsSubsequence(
                        "TRIGGER",
                        "CREATE INDEX CONCURRENTLY",
                        "UPDATE \"public\".\"notes\"",
                        "= 1) NOT VALID",
                        "VALIDATE CONSTRAINT",
                        "notes_has_a_sharding_key",
                        "DROP INDEX CONCURRENTLY",
                        "DROP FUNCTION");
        assertThat(NODE.api().list("/migrations")).hasSize(migrations);
        assertThat(FORGE.count("SELECT count(*) FROM pg_index WHERE indrelid = 'notes'::regclass"))
                .isEqualTo(16);
        assertThat(FORGE.count("SELECT count(*) FROM notes WHERE num_nonnulls(project_id, namespace_id) = 2"))
                .isEqualTo(7800);
    }

    @Test
    void replicasAreLinkedToTheirRepositoriesAndTheOrphanBlocksNothing() {
        Job job = Rig.start(Job.request(
                "forge",
                "storage_repositories",
                "backfill_from_parent",
                Map.of(
                        "column",
                        "repository_id",
                        "parent_table",
                        "repositories",
                        "parent_column",
                        "repository_id",
                        "on",
                        Map.of("virtual_storage", "virtual_storage", "relative_path", "relative_path")),
                "batch_size",
                70,
                "sub_batch_size",
                20));

        assertThat(job.finalizeRows()).containsEntry("rows_changed", 300).containsEntry("rows_unmatched", 1);
        FORGE.run("""
                GRANT USAGE ON SCHEMA public TO plain; GRANT INSERT ON storage_repositories TO plain;
                CREATE TEMPORARY TABLE one AS SELECT * FROM repositories LIMIT 1; GRANT SELECT ON one TO plain;
                SET ROLE plain; INSERT INTO storage_repositories SELECT virtual_storage, relative_path, 'new' FROM one""");
        assertThat(FORGE.count("SELECT count(*) FROM storage_repositories NATURAL JOIN repositories"))
                .isEqualTo(301);
        assertThat(FORGE.objectsOf(job.id())).containsExactly("function", "trigger");
        problem(job.post("tighten"), 409, "invalid_state");
    }
}
