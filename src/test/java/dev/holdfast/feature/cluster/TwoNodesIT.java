package dev.holdfast.feature.cluster;

import static dev.holdfast.feature.cluster.ReplicationFactorIT.assertProgress;
import static dev.holdfast.feature.cluster.ReplicationFactorIT.start;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Changing many replication factors through a crash, and then forgetting a node that has copies of deleted repositories. */
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class TwoNodesIT {
    private static final String PREFIX = "factor/";

    private static Cluster cluster;
    private static Node a;
    private static Node b;

    @BeforeAll
    static void startCluster() {
        cluster = Cluster.start(2, node -> node.env("HOLDFAST_STOP_DELAY", "0s"));
        a = cluster.node("a");
        b = cluster.node("b");
    }

    @BeforeEach
    void emptyTheCluster() {
        Watch.wholeness(cluster.nodes());
        a.api()
                .list("/repositories")
                .forEach(left -> a.api()
                        .delete("/repositories/{}?purge=true", left.get("id"))
                        .statusCode(202));
        Watch.until(() -> a.api().get("/nodes").body("every { it.deleted_replicas == 0 }", equalTo(true)));
    }

    @AfterAll
    static void stopCluster() {
        cluster.close();
    }

    @Test
    @Order(1)
    void theLastChangeOfFactorsWinsThroughACrashAndALockedRepositoryHoldsUpNoWriteToAnother() throws SQLException {
        Repo before = create(a, "before");
        Repo locked = create(a, "locked");
        Repo after = create(a, "after");
        IntStream.range(0, 30).forEach(i -> create(a, "more/" + i));
        before.pushCommits("main", 1);
        List<Long> jobs = new ArrayList<>();
        try (Connection connection = cluster.stores().connect();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.execute("SELECT FROM repositories WHERE id = " + locked.id() + " FOR NO KEY UPDATE");
            jobs.add(start(a, Map.of("replication_factor", 2, "prefix", PREFIX)));
            Watch.until(() -> assertProgress(a, jobs.get(0), 1, 33));
            Watch.settled(before, 2);
            before.pushCommits("other", 1);
            after.pushCommits("main", 1);
            jobs.add(start(b, Map.of("replication_factor", 3, "prefix", PREFIX)));
            jobs.add(start(b, Map.of("replication_factor", 2, "prefix", PREFIX)));
            jobs.add(start(b, Map.of("replication_factor", 1, "prefix", PREFIX + "more/")));
            a.kill();
        }
        Watch.lapseClaims(a);
        Repo later = create(a.start(), "later");

        jobs.forEach(job -> after.awaitJob(job, "done"));

        assertThat(jobs).doesNotHaveDuplicates();
        assertProgress(a, jobs.get(0), 33, 33);
        assertThat(Stream.of(before, locked, after, later).map(ReplicationFactorIT::factor))
                .containsExactly(2, 2, 2, 1);
        assertThat(a.api().list("/repositories?prefix={}", PREFIX + "more/"))
                .hasSize(30)
                .allMatch(repository -> repository.get("replication_factor").equals(1));
        Watch.settled(after, 2);
    }

    @Test
    @Order(2)
    void aNodeIsNotForgottenWhileAnUndeleteNeedsItsCopy() {
        Repo purged = Watch.createOn(b).via(a);
        Repo expired = Watch.createOn(b).via(a);
        Repo onBoth = Watch.create(a, 2);
        List.of(purged, expired, onBoth).forEach(repo -> {
            repo.pushCommits("main", 1);
            a.api().delete(repo.path("")).statusCode(204);
        });

        a.api()
                .patch("/nodes/b", Map.of("draining", true))
                .body("replicas", equalTo(0))
                .body("deleted_replicas", equalTo(3))
                .body("last_deleted_replicas", equalTo(2));
        b.stop();
        Watch.health(a, b, false);
        Api.problem(a.api().delete("/nodes/b"), 409, "invalid_state")
                .body("detail", containsString("repository " + purged.id() + ", which is deleted"))
                .body("repository_ids", contains((int) purged.id(), (int) expired.id()));

        cluster.stores().sql("UPDATE deleted_repositories SET remove_at = now() WHERE id = ?", expired.id());
        a.api().delete("/nodes/b").statusCode(409).body("repository_ids", contains((int) purged.id()));
        long purge = Watch.job(a.api().delete(purged.path("?purge=true")));
        a.api().get("/nodes").body("find { it.name == 'b' }.last_deleted_replicas", equalTo(0));
        a.api().delete("/nodes/b").statusCode(204);

        purged.awaitJob(purge, "done");
        a.api().post(onBoth.path("/undelete"), Map.of()).statusCode(200);
        onBoth.pushCommits("afterwards", 1);
    }

    private static Repo create(Node node, String name) {
        return Repo.create(node, Map.of("relative_path", PREFIX + name, "replication_factor", 1));
    }
}
