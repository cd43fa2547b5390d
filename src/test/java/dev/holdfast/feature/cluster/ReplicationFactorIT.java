package dev.holdfast.feature.cluster;

import static org.assertj.core.api.Assertions.assertThat;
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
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The job that changes the replication factor of many repositories. */
class ReplicationFactorIT {
    private static final String ROUTE = "/repositories/replication-factor";

    private final String prefix = "factor-" + UUID.randomUUID() + "/";

    @Test
    void onlyTheRepositoriesThatMatchEveryFilterChange() {
        Node node = Node.shared();
        Repo chosen = create(node, "a/1");
        Repo unlisted = create(node, "a/2");
        Repo elsewhere = create(node, "b/1");
        chosen.patch(Map.of("keep_around_mode", "once")).statusCode(200);
        String etag = chosen.get("").extract().header("ETag");

        long job = start(
                node,
                Map.of(
                        "replication_factor",
                        2,
                        "virtual_storage",
                        "default",
                        "prefix",
                        prefix + "a",
                        "repository_ids",
                        List.of(chosen.id(), elsewhere.id())));

        chosen.awaitJob(job, "done");
        assertProgress(node, job, 1, 1);
        assertThat(Stream.of(chosen, unlisted, elsewhere).map(ReplicationFactorIT::factor))
                .containsExactly(2, 1, 1);
        assertThat(chosen.get("")
                        .body("keep_around_mode", equalTo("once"))
                        .extract()
                        .header("ETag"))
                .isNotEqualTo(etag);
        assertThat(node.api().list("/jobs?kind=assignment&repository_id={}", chosen.id()))
                .isNotEmpty();
    }

    @Test
    void badRequestsAreRefused() {
        Api api = Node.shared().api();
        Api.invalid(api.post(ROUTE, Map.of("prefix", prefix)), "replication_factor");
        Api.invalid(api.post(ROUTE, Map.of("replication_factor", 10, "prefix", prefix)), "replication_factor");
        Api.invalid(api.post(ROUTE, Map.of("replication_factor", 1, "repository_ids", List.of())), "repository_ids");
        Api.invalid(api.post(ROUTE, Map.of("replication_factor", 1, "virtual_storage", "none")), "virtual_storage");
        Api.problem(
                api.post(ROUTE, Map.of("replication_factor", 1, "repository_ids", List.of(-1))),
                404,
                "repository_not_found");
    }

    @Test
    @Tag("slow")
    void theLastCallWinsThroughACrashAndALockedRepositoryHoldsUpNoWriteToAnother() throws SQLException {
        try (Cluster cluster = Cluster.start(2)) {
            Node a = cluster.node("a");
            Node b = cluster.node("b");
            Watch.wholeness(cluster.nodes());
            Repo before = create(a, "before");
            Repo locked = create(a, "locked");
            Repo after = create(a, "after");
            IntStream.range(0, 110).forEach(i -> create(a, "more/" + i));
            before.pushCommits("main", 1);
            List<Long> jobs = new ArrayList<>();
            try (Connection connection = cluster.stores().connect();
                    Statement statement = connection.createStatement()) {
                connection.setAutoCommit(false);
                statement.execute("SELECT FROM repositories WHERE id = " + locked.id() + " FOR NO KEY UPDATE");
                jobs.add(start(a, Map.of("replication_factor", 2, "prefix", prefix)));
                Watch.until(() -> assertProgress(a, jobs.get(0), 1, 113));
                Watch.settled(before, 2);
                before.pushCommits("other", 1);
                after.pushCommits("main", 1);
                jobs.add(start(b, Map.of("replication_factor", 3, "prefix", prefix)));
                jobs.add(start(b, Map.of("replication_factor", 2, "prefix", prefix)));
                jobs.add(start(b, Map.of("replication_factor", 1, "prefix", prefix + "more/")));
                a.kill();
            }
            Repo later = create(a.start(), "later");

            jobs.forEach(job -> after.awaitJob(job, "done"));

            assertThat(jobs).doesNotHaveDuplicates();
            assertProgress(a, jobs.get(0), 113, 113);
            assertThat(Stream.of(before, locked, after, later).map(ReplicationFactorIT::factor))
                    .containsExactly(2, 2, 2, 1);
            assertThat(a.api().list("/repositories?prefix={}", prefix + "more/"))
                    .hasSize(110)
                    .allMatch(repository -> repository.get("replication_factor").equals(1));
            Watch.settled(after, 2);
        }
    }

    private Repo create(Node node, String name) {
        return Repo.create(node, Map.of("relative_path", prefix + name, "replication_factor", 1));
    }

    private static long start(Node node, Map<String, ?> request) {
        return Watch.job(node.api().post(ROUTE, request));
    }

    private static int factor(Repo repo) {
        return repo.get("").extract().path("replication_factor");
    }

    private static void assertProgress(Node node, long job, int done, int total) {
        assertThat(node.api().get("/jobs/" + job).extract().jsonPath().<String, Object>getMap("progress"))
                .containsEntry("done", done)
                .containsEntry("total", total);
    }
}
