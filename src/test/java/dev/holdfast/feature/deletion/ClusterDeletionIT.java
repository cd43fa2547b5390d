package dev.holdfast.feature.deletion;

import static dev.holdfast.feature.deletion.Deletions.adopt;
import static dev.holdfast.feature.deletion.Deletions.awaitNoRows;
import static dev.holdfast.feature.deletion.Deletions.copyBeside;
import static dev.holdfast.feature.deletion.Deletions.delete;
import static dev.holdfast.feature.deletion.Deletions.field;
import static dev.holdfast.feature.deletion.Deletions.offer;
import static dev.holdfast.feature.deletion.Deletions.purge;
import static dev.holdfast.feature.deletion.Deletions.tablesWithRows;
import static dev.holdfast.feature.deletion.Deletions.undelete;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.not;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.feature.adoption.Foreign;
import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.store.catalog.Repository;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Undeleting and purging while nodes come and go. The tests share one cluster, whose second node the last of them forgets. */
@Tag("slow")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ClusterDeletionIT {
    private static Cluster cluster;
    private static Node a;
    private static Node b;

    @BeforeAll
    static void start() {
        cluster = Cluster.start(2, node -> node.env("HOLDFAST_STOP_DELAY", "0s"));
        a = cluster.node("a");
        b = cluster.node("b");
        Watch.wholeness(cluster.nodes());
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    @Order(1)
    void aCopyThatWasGivenUpBeforeTheDeleteStaysUntilAnotherCanBeVerified() throws IOException {
        Repo repo = Watch.create(a, 2);
        String sha = repo.pushCommits("main", 1).get(0);
        Watch.settled(repo, 2);
        // Jobs that seem to be running keep the removal from beginning before the delete.
        cluster.stores().sql("""
                INSERT INTO jobs (kind, repository_id, node, arguments, state, run_at)
                SELECT 'removal', ?, name, '{}', 'running', now() + interval '1 hour' FROM nodes""", repo.id());
        repo.patch(Map.of("replication_factor", 1)).statusCode(200);
        Watch.settled(repo, 1);
        Node former = Watch.replicas(repo).contains("a") ? b : a;
        Path surplus = repo.via(former).directory();
        copyBeside(surplus, "1");

        delete(repo);
        cluster.stores().sql("""
                UPDATE tombstones SET remove_at = now() WHERE repository_id = %1$d AND node = '%2$s';
                UPDATE jobs SET state = 'pending', again_at = NULL, run_at = now()
                WHERE repository_id = %1$d AND kind = 'removal'""".formatted(repo.id(), former.name()));

        Watch.until(() -> assertThat(cluster.stores().sql("""
                SELECT FROM jobs WHERE repository_id = ? AND state = 'pending' AND run_at > now() + interval '23 hours'""", repo.id())).hasSize(2));
        assertThat(surplus).isNotEmptyDirectory();
        undelete(repo).statusCode(200);
        Watch.until(
                () -> assertThat(cluster.stores().sql("SELECT FROM repositories WHERE id = ? AND leftovers", repo.id()))
                        .hasSize(1));
        assertThat(surplus).doesNotExist();
        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    @Order(1)
    void aPurgeDoesNotWaitForAPushWhoseNodeHasDied() throws SQLException {
        Repo repo = Watch.create(a, 1);
        Node holder = Watch.replicas(repo).contains("a") ? a : b;
        Node entrance = holder == a ? b : a;
        Path directory = repo.via(holder).directory();
        Git git = Git.init(a.token());
        git.commits("main", 1);
        try (Connection connection = cluster.stores().connect();
                Statement lock = connection.createStatement()) {
            // The policy is read after the replica has taken the pack, and holds its objects for the push.
            connection.setAutoCommit(false);
            lock.execute("LOCK TABLE settings");
            CompletableFuture<Git.Result> push = CompletableFuture.supplyAsync(
                    () -> git.attempt("push", "--quiet", repo.via(entrance).url(), "main"));
            Deletions.awaitBlocked(entrance, "%push_check_url%");
            assertThat(ReplicaFile.PACK.in(directory)).isNotEmpty();
            entrance.kill();
            assertThat(push.join().succeeded()).isFalse();
        }
        entrance.start();
        Watch.wholeness(cluster.nodes());

        repo.awaitJob(Deletions.purge(repo), "done");

        assertThat(directory).doesNotExist();
    }

    @Test
    @Order(2)
    void neitherWorksWhileAnOlderVersionRuns() {
        Repo repo = Watch.create(a, 2);
        delete(repo);
        cluster.stores().sql("UPDATE nodes SET feature_level = feature_level - 100 WHERE name = 'b'");

        problem(undelete(repo), 409, "invalid_state").body("detail", containsString("older version"));
        problem(a.api().delete(repo.path("?purge=true")), 409, "invalid_state");

        cluster.stores().sql("UPDATE nodes SET feature_level = feature_level + 100 WHERE name = 'b'");
        undelete(repo).statusCode(200);
    }

    @Test
    @Order(2)
    void anUndeleteIsRefusedIfAnotherNodesDirectoryWasAdoptedAtItsPath() {
        Repo repo = Watch.create(a, 1);
        Node other = Watch.replicas(repo).contains("a") ? b : a;
        String path = field(repo, "replica_path");
        delete(repo);
        Foreign.at(other, path);

        adopt(other, path);

        problem(undelete(repo), 409, "invalid_state").body("detail", containsString("has been adopted at " + path));
    }

    @Test
    @Order(3)
    void aPurgeWaitsForANodeThatIsDownAndAnUndeleteKnowsThatItsDiskIsNew() throws IOException {
        Repo purged = Watch.create(a, 2);
        Repo onBoth = Watch.create(a, 2);
        Repo onlyOnB = Watch.createOn(b).via(a);
        String sha = onBoth.pushCommits("main", 1).get(0);
        onlyOnB.pushCommits("main", 1);
        Path copyOnB = onBoth.via(b).directory();
        delete(onBoth);
        delete(onlyOnB);
        b.stop();

        long job = purge(purged);

        awaitWaitingForB(job);
        assertThat(tablesWithRows(purged)).contains("deleted_repositories");
        DurableFiles.deleteTree(b.dataDir().resolve("repositories"));
        b.start();
        purged.awaitJob(job, "done");

        offer(b, Repository.replicaPath(new RepositoryId(onlyOnB.id()))).statusCode(400);
        problem(undelete(onlyOnB), 409, "invalid_state").body("detail", containsString("No disk has the last write"));
        undelete(onBoth).statusCode(200);
        Watch.settled(onBoth, 2);
        assertThat(copyOnB).isNotEmptyDirectory();
        assertThat(onBoth.via(b).canFetch(sha)).isTrue();
    }

    @Test
    @Order(4)
    void aForgottenNodeEndsAPurgesWaitAndTakesItsCopiesWithIt() {
        Watch.wholeness(cluster.nodes());
        Repo purged = Watch.create(a, 2);
        Repo onBoth = Watch.create(a, 2);
        Repo behindOnA = Watch.create(a, 2);
        Repo onlyOnB = Watch.createOn(b).via(a);
        String sha = onBoth.pushCommits("main", 1).get(0);
        behindOnA.pushCommits("main", 1);
        a.api().list("/repositories").forEach(each -> delete(new Repo(a, ((Number) each.get("id")).longValue())));
        // A node that has the last copy of a deleted repository can be forgotten only once that delete is final.
        cluster.stores()
                .sql(
                        "UPDATE deleted_repositories SET remove_at = now() WHERE id NOT IN (?, ?)",
                        onBoth.id(),
                        behindOnA.id());
        b.stop();
        long job = purge(purged);
        awaitWaitingForB(job);

        Watch.until(() -> a.api().delete("/nodes/b").statusCode(204));

        purged.awaitJob(job, "done");
        awaitNoRows(onlyOnB);
        cluster.stores().sql("UPDATE deleted_replicas SET generation = 0 WHERE repository_id = ?", behindOnA.id());
        problem(undelete(behindOnA), 409, "invalid_state").body("detail", containsString("No disk has the last write"));
        adopt(a, Repository.replicaPath(new RepositoryId(behindOnA.id())));
        undelete(onBoth).statusCode(200);
        assertThat(Watch.replicas(onBoth)).containsExactly("a");
        assertThat(onBoth.canFetch(sha)).isTrue();
    }

    private static void awaitWaitingForB(long job) {
        Watch.until(() -> a.api()
                .get("/jobs/" + job)
                .body("last_error", containsString("waits for the node b, which is down"))
                .body("state", not("done")));
    }
}
