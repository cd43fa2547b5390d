package dev.holdfast.feature.migrations;

import static dev.holdfast.feature.migrations.Rig.NODE;
import static dev.holdfast.feature.migrations.Rig.WORK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.platform.config.Secret;
import dev.holdfast.platform.db.PostgresUrl;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;
import org.postgresql.replication.LogSequenceNumber;
import org.postgresql.replication.PGReplicationStream;

/** Each signal of the database's health is really produced, holds a migration, and lets it go again. */
@Tag("slow")
class MigrationHoldsIT {
    @Test
    void replicationLagHoldsEvenFinalizeAndHoldsARoleThatCannotReadIt() throws SQLException {
        WORK.dualKeyTable("lagging", 10);
        Rig.PLAIN.dualKeyTable("lagging_unseen", 10);
        Job job;
        Job blind;
        try (Connection replica = connectAsReplica()) {
            PGReplicationStream stream = followWithoutReplaying(replica);
            await().until(() -> {
                WORK.run("UPDATE lagging_log SET id = id; SELECT txid_current()");
                stream.forceUpdateStatus();
                return WORK.count("SELECT count(*) FROM pg_stat_replication WHERE replay_lag > '0'") > 0;
            });

            job = Rig.start(Job.clearing("lagging", "limits", Map.of("replication_lag", 0)));
            job.post("finalize").statusCode(202);
            blind = Rig.start(Job.clearing(
                    "lagging_unseen",
                    "database",
                    "plain",
                    "limits",
                    Collections.singletonMap("archive_backlog", null)));

            assertThat(job.awaitHold("replication_lag")).contains("seconds of replication lag");
            assertThat(blind.awaitHold("replication_lag")).contains("pg_monitor");
            await().until(() -> NODE.metric("holdfast_migration_held", "signal=replication_lag") == 2);
            assertThat(WORK.dualKeyRows("lagging")).isEqualTo(10);
        }
        assertThat(job.awaitState("finalized")).containsEntry("hold", null);
        assertThat(blind.awaitState("finished").get("warnings").toString()).contains("replication_lag", "pg_monitor");
    }

    @Test
    void theWalRateHoldsUntilItsLimitIsRaised() {
        WORK.dualKeyTable("chatty", 3000);
        Job job = Rig.start(Job.slowlyClearing("chatty", "limits", Map.of("wal_rate", 1000)));

        assertThat(job.awaitHold("wal_rate")).contains("the limit is 1000");

        job.patch(Map.of("limits", Map.of("wal_rate", 1L << 40))).statusCode(200);
        job.finish();
    }

    @Test
    void anArchiveBacklogHoldsAndSoDoesNotBeingAllowedToSeeIt() {
        WORK.dualKeyTable("archived", 10);
        Rig.PLAIN.dualKeyTable("archived_unseen", 10);
        Job job;
        Rig.configure("archive_command", "''");
        try {
            await().until(() -> {
                WORK.run("SELECT txid_current()");
                WORK.run("SELECT pg_switch_wal()");
                return WORK.count("SELECT count(*) FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready'") > 1;
            });
            job = Rig.start(Job.clearing("archived", "limits", Map.of("archive_backlog", 1)));
            assertThat(job.awaitHold("archive_backlog")).contains("waiting to be archived");
        } finally {
            Rig.configure("archive_command", "'true'");
        }
        Job blind = Rig.start(Job.clearing("archived_unseen", "database", "plain"));
        assertThat(blind.awaitHold("archive_backlog")).contains("lacks the rights");
        blind.patch("{\"limits\": {\"archive_backlog\": null}}").statusCode(200);

        job.awaitState("finished");
        blind.awaitState("finished");
    }

    @Test
    void autovacuumOnOnePartitionHoldsUntilFinalize() {
        WORK.run("""
                CREATE TABLE vacuumed (id int PRIMARY KEY, a int, b int) PARTITION BY RANGE (id);
                CREATE TABLE vacuumed_low PARTITION OF vacuumed FOR VALUES FROM (0) TO (5000) WITH (autovacuum_enabled = false);
                CREATE TABLE vacuumed_high PARTITION OF vacuumed DEFAULT WITH (autovacuum_vacuum_cost_delay = 100,
                  autovacuum_vacuum_cost_limit = 1, autovacuum_vacuum_insert_threshold = 10000);
                INSERT INTO vacuumed SELECT n, 1, 2 FROM generate_series(1, 4999) n""");
        Job job = Rig.start(Job.slowlyClearing("vacuumed"));
        job.awaitProgress();

        WORK.run("INSERT INTO vacuumed SELECT n, 1 FROM generate_series(5000, 55000) n");
        Rig.configure("autovacuum_naptime", "1");
        try {
            job.awaitHold("autovacuum");
        } finally {
            Rig.configure("autovacuum_naptime", "DEFAULT");
        }

        assertThat(job.read()).containsEntry("eta_seconds", null);
        job.patch(Map.of("batch_size", 5000, "max_sub_batch_size", 5000, "sub_batch_size", 1000))
                .statusCode(200);
        job.finalizeRows();
        assertThat(job.tighten()).as("autovacuum yields to the DDL").containsEntry("tightening", "done");
        WORK.run("DROP TABLE vacuumed");
    }

    private static Connection connectAsReplica() throws SQLException {
        PostgresUrl url = new PostgresUrl(new Secret(WORK.url()));
        Properties properties = new Properties();
        properties.putAll(Map.of(
                "user",
                url.user(),
                "password",
                url.password().reveal(),
                "replication",
                "database",
                "assumeMinServerVersion",
                "10",
                "preferQueryMode",
                "simple"));
        return DriverManager.getConnection(url.jdbc(), properties);
    }

    private static PGReplicationStream followWithoutReplaying(Connection replica) throws SQLException {
        LogSequenceNumber start = LogSequenceNumber.valueOf(
                WORK.column("SELECT pg_current_wal_flush_lsn()").get(0));
        PGReplicationStream stream = replica.unwrap(PGConnection.class)
                .getReplicationAPI()
                .replicationStream()
                .physical()
                .withStartPosition(start)
                .start();
        stream.setAppliedLSN(start);
        return stream;
    }
}
