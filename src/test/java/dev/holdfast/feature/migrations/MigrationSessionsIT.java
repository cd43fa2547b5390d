package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.feature.migrations.Rig.WORK;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.harness.PgBouncer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Servers, poolers and default settings that are not what a migration would have chosen. */
@Tag("slow")
class MigrationSessionsIT {
    @Test
    void aSessionSetsWhatItReliesOnWhateverTheDefaultsAre() {
        WORK.run("""
                CREATE TABLE unusual (d date, i interval, f float8, a int, b int, seen text, PRIMARY KEY (d, i, f));
                INSERT INTO unusual SELECT '2020-02-01', '-1 day +1 hour', 0.1 + n * 2e-17::float8, 1, 2 FROM generate_series(1, 9) n""");
        WORK.onUpdate("unusual", """
                NEW.seen := concat_ws(' ', current_setting('transaction_isolation'), current_setting('synchronous_commit'),
                  current_setting('row_security'), coalesce(current_setting('transaction_timeout', true), '0'))""");
        WORK.run("""
                ALTER ROLE unusual SET default_transaction_isolation = serializable; ALTER ROLE unusual SET synchronous_commit = off;
                ALTER ROLE unusual SET IntervalStyle = sql_standard; ALTER ROLE unusual SET extra_float_digits = -3;
                ALTER ROLE unusual SET session_replication_role = replica;
                DO $$ BEGIN IF current_setting('server_version_num')::int >= 170000 THEN
                  ALTER ROLE unusual SET transaction_timeout = '1min'; END IF; END $$;
                ALTER ROLE unusual SET search_path = ''; ALTER ROLE unusual SET standard_conforming_strings = off;
                CREATE FUNCTION reads_unusual() RETURNS int LANGUAGE sql AS 'SELECT b FROM public.unusual';
                CREATE FUNCTION reads_another() RETURNS bigint LANGUAGE sql AS 'SELECT abs(count(*)) FROM public.unusual'""");
        try {
            Map<String, Object> request = Job.clearing("public.unusual", "database", "unusual", "batch_size", 2);
            NODE.api().post("/migrations", request).body("dependents.name", contains("public.reads_unusual"));
            request.put("acknowledge", List.of("public.reads_unusual"));

            Job job = Rig.start(request);

            assertThat(job.awaitState("finished")).containsEntry("rows_changed", 9);
            assertThat(job.batches())
                    .hasSize(5)
                    .allMatch(batch -> batch.get("pass").equals(1));
            assertThat(WORK.column("SELECT DISTINCT seen FROM unusual")).containsExactly("read committed on off 0");
        } finally {
            WORK.run("ALTER ROLE unusual RESET ALL");
        }
    }

    @Test
    void aSignalWhoseFunctionFailsIsAWarning() {
        WORK.dualKeyTable("hosted", 10);
        WORK.run("""
                CREATE SCHEMA hosted; ALTER ROLE unusual SET search_path = hosted, pg_catalog, public;
                CREATE FUNCTION hosted.pg_current_wal_lsn() RETURNS pg_lsn LANGUAGE plpgsql
                  AS $$ BEGIN RAISE feature_not_supported USING message = 'no WAL on this server'; END $$;
                CREATE FUNCTION hosted.pg_ls_archive_statusdir() RETURNS TABLE (name text) LANGUAGE plpgsql
                  AS $$ BEGIN RAISE undefined_file USING message = 'no such directory'; END $$""");
        try {
            Map<String, Object> finished =
                    Rig.start(Job.clearing("hosted", "database", "unusual")).awaitState("finished");

            assertThat(finished.get("warnings").toString())
                    .contains("wal_rate", "no WAL on this server", "archive_backlog", "no such directory");
            WORK.assertEachRowChangedOnce("hosted");
        } finally {
            WORK.run("ALTER ROLE unusual RESET ALL");
        }
    }

    @Test
    void pgBouncerWorksInSessionModeAndIsRefusedInTransactionMode() throws IOException {
        WORK.dualKeyTable("pooled", 10);
        try (PgBouncer pooler = Rig.POOLER.start()) {
            invalid(
                            NODE.api()
                                    .post("/migrations", Job.clearing("pooled", "database", Rig.BY_TRANSACTION.name())),
                            "database")
                    .body("detail", containsString("session mode"));

            Job job = Rig.start(Job.clearing("pooled", "database", Rig.BY_SESSION.name()));
            job.finalizeRows();

            assertThat(job.tighten()).containsEntry("tightening", "done").containsEntry("last_error", null);
            job.post("drop-guard").statusCode(200);
            job.awaitField("step", null);
        }
        WORK.assertEachRowChangedOnce("pooled");
    }

    @Test
    void aStandbyIsWaitedOutWithoutStayingConnectedToIt() throws IOException {
        WORK.dualKeyTable("demoted", 3000);
        Job job = Rig.start(Job.slowlyClearing("demoted"));
        job.awaitProgress();

        Files.createFile(Path.of(WORK.column("SHOW data_directory").get(0), "standby.signal"));
        Rig.SERVERS.postgres().stop();
        Rig.SERVERS.postgres().start();
        try {
            assertThat(job.awaitHold("read_only")).contains("standby");
            await().until(() ->
                    WORK.count("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'holdfast migration'")
                            == 0);
            problem(NODE.api().post("/migrations", Job.clearing("demoted", "dry_run", true)), 503, "unavailable")
                    .body("detail", containsString("standby"));
        } finally {
            WORK.run("SELECT pg_promote()");
        }

        job.finish();
        WORK.assertEachRowChangedOnce("demoted");
    }

    @Test
    void aColumnThatIsAddedToHoldfastsOwnTablesDisturbsNothing() {
        WORK.dualKeyTable("widened", 3000);
        Job job = Rig.start(Job.slowlyClearing("widened"));
        job.awaitProgress();
        job.batches();

        NODE.stores().sql("ALTER TABLE migrations ADD later int");
        NODE.stores().sql("ALTER TABLE migration_batches ADD later int");

        assertThat(job.finish()).containsEntry("last_error", null);
        job.assertBatchesTile(3000);
    }
}
