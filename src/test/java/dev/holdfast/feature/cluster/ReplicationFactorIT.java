package dev.holdfast.feature.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The job that changes the replication factor of many repositories. {@link TwoNodesIT} has it meet a crash. */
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
    void aFactorThatIsSetBeforeTheJobGetsThereStays() throws SQLException {
        Node node = Node.shared();
        Repo first = create(node, "1");
        Repo patched = create(node, "2");
        Repo renamed = create(node, "3");

        long job;
        try (Connection blocker = node.stores().connect();
                Statement statement = blocker.createStatement()) {
            blocker.setAutoCommit(false);
            statement.execute("SELECT FROM repositories WHERE id = " + first.id() + " FOR NO KEY UPDATE");
            job = start(node, Map.of("replication_factor", 2, "prefix", prefix));
            patched.patch(Map.of("replication_factor", 1)).statusCode(200);
            renamed.patch(Map.of("relative_path", prefix + "4")).statusCode(200);
            blocker.rollback();
        }

        first.awaitJob(job, "done");
        assertThat(Stream.of(first, patched, renamed).map(ReplicationFactorIT::factor))
                .containsExactly(2, 1, 2);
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

    private Repo create(Node node, String name) {
        return Repo.create(node, Map.of("relative_path", prefix + name, "replication_factor", 1));
    }

    static long start(Node node, Map<String, ?> request) {
        return Watch.job(node.api().post(ROUTE, request));
    }

    static int factor(Repo repo) {
        return repo.get("").extract().path("replication_factor");
    }

    static void assertProgress(Node node, long job, int done, int total) {
        assertThat(node.api().get("/jobs/" + job).extract().jsonPath().<String, Object>getMap("progress"))
                .containsEntry("done", done)
                .containsEntry("total", total);
    }
}
