package dev.holdfast.feature.deletion;

import static dev.holdfast.feature.deletion.Deletions.adopt;
import static dev.holdfast.feature.deletion.Deletions.awaitNoRows;
import static dev.holdfast.feature.deletion.Deletions.delete;
import static dev.holdfast.feature.deletion.Deletions.purge;
import static dev.holdfast.feature.deletion.Deletions.tablesWithRows;
import static dev.holdfast.feature.deletion.Deletions.undelete;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.not;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.store.catalog.Repository;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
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
        cluster = Cluster.start(2);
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
    void theTombstoneOfAReplicaThatWasGivenUpBeforeTheDeleteStaysInForce() {
        Repo repo = Watch.create(a, 2);
        String sha = repo.pushCommits("main", 1).get(0);
        Watch.settled(repo, 2);
        repo.patch(Map.of("replication_factor", 1)).statusCode(200);
        Watch.settled(repo, 1);
        Node keeper = cluster.node(Watch.replicas(repo).get(0));
        Path surplus = repo.via(keeper == a ? b : a).directory();

        delete(repo);
        undelete(repo).statusCode(200);

        Watch.until(() -> assertThat(surplus).doesNotExist());
        assertThat(repo.canFetch(sha)).isTrue();
    }

    @Test
    @Order(2)
    void neitherWorksWhileAnOlderVersionRuns() {
        Repo repo = Watch.create(a, 2);
        delete(repo);
        cluster.stores().sql("UPDATE nodes SET feature_level = feature_level - 1 WHERE name = 'b'");

        problem(undelete(repo), 409, "invalid_state").body("detail", containsString("older version"));
        problem(a.api().delete(repo.path("?purge=true")), 409, "invalid_state");

        cluster.stores().sql("UPDATE nodes SET feature_level = feature_level + 1 WHERE name = 'b'");
        undelete(repo).statusCode(200);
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
