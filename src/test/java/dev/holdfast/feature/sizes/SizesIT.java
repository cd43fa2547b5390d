package dev.holdfast.feature.sizes;

import static dev.holdfast.feature.sizes.Sizes.awaitSize;
import static dev.holdfast.feature.sizes.Sizes.commitOf;
import static dev.holdfast.feature.sizes.Sizes.noise;
import static dev.holdfast.feature.sizes.Sizes.reported;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code size_bytes} and {@code pushed_at}, on one node. */
class SizesIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);

    @Test
    void onlyAChangeOfARefOtherThanAPinsSetsTheTimeOfThePush() {
        assertThat(pushedAt()).isNull();
        String sha =
                repo.post("/commits", commitOf(10)).statusCode(201).extract().path("sha");
        Instant first = Instant.parse(pushedAt());

        repo.pin("review", sha).statusCode(200);
        repo.release("review");
        assertThat(Instant.parse(pushedAt())).isEqualTo(first);

        repo.post("/tags", Map.of("name", "v1", "rev", sha)).statusCode(201);
        assertThat(Instant.parse(pushedAt())).isAfter(first);
    }

    @Test
    @Tag("slow")
    void theSizeFollowsWritesHousekeepingRestoresAndForksAndLeavesTheEtagAlone() {
        repo.pushCommits("main", 1);
        String etag = repo.get("").extract().header("ETag");
        repo.post("/commits", commitOf(20_000)).statusCode(201);
        repo.upload(noise(100_000)).statusCode(201);
        assertThat(awaitSize(repo)).isGreaterThan(120_000);

        repo.prune(0);

        assertThat(awaitSize(repo)).isBetween(20_000L, 30_000L);
        repo.get("").header("ETag", etag);
        Repo restored = Backups.restore(node, Backups.take(repo));
        long fork = repo.post("/forks", Map.of("relative_path", "fork-of-" + repo.id()))
                .extract()
                .jsonPath()
                .getLong("id");
        assertThat(awaitSize(restored)).isGreaterThan(20_000);
        assertThat(awaitSize(new Repo(node, fork))).isGreaterThan(20_000);
    }

    @Test
    @Tag("slow")
    void aLockedRepositoryHoldsUpNoOtherAndAWrongSizeCorrectsItself() throws SQLException {
        Repo other = Repo.create(node);
        repo.upload(noise(1000)).statusCode(201);
        try (Connection writer = node.stores().connect();
                Statement statement = writer.createStatement()) {
            writer.setAutoCommit(false);
            statement.execute("UPDATE repositories SET size_bytes = 1 WHERE id = " + repo.id());
            node.stores().sql("UPDATE replicas SET size_bytes = NULL WHERE repository_id = ?", repo.id());
            await().until(() -> !node.stores()
                    .sql("SELECT 1 FROM replicas WHERE repository_id = ? AND size_bytes > 1000", repo.id())
                    .isEmpty());
            other.upload(noise(1000)).statusCode(201);
            assertThat(awaitSize(other)).isPositive();
            writer.commit();
        }
        assertThat(awaitSize(repo)).isGreaterThan(1000);
    }

    @Test
    @Tag("slow")
    void theLargestComeFirstPageByPage() {
        String team = "by-size-" + repo.id() + "/";
        List<Repo> repos = Stream.of("a", "b", "c", "d", "other")
                .map(name -> Repo.create(node, Map.of("relative_path", team + name)))
                .toList();
        repos.get(0).upload(noise(1000)).statusCode(201);
        repos.get(2).upload(noise(5000)).statusCode(201);
        await().until(() -> reported(repos.get(0)) > 0 && reported(repos.get(2)) > 0);

        assertThat(node.api().list("/repositories?sort=size&limit=1&prefix={}", team))
                .extracting(item -> item.get("relative_path").toString().substring(team.length()))
                .containsExactly("c", "a", "other", "d", "b");
    }

    private String pushedAt() {
        return repo.get("").extract().path("pushed_at");
    }
}
