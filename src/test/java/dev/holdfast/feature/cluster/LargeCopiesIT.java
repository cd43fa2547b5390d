package dev.holdfast.feature.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Copies between forks of a history that a node has the memory to send or to check, but not to do both at once. */
@Tag("slow")
class LargeCopiesIT {
    private static final String HEAP = "-Xmx96m";

    /** Commits are the objects that cost a sender most. */
    private static final int COMMITS = 160_000;

    private static final String BRANCH = "refs/heads/long";

    private static Cluster cluster;
    private static List<Repo> forks;
    private static String tip;

    @BeforeAll
    static void pushALongHistoryToEachNode() {
        cluster = Cluster.start(2, node -> node.jvm(HEAP));
        Watch.wholeness(cluster.nodes());
        Git git = Git.init(Node.ADMIN_TOKEN);
        String commit = "commit " + BRANCH + "\ncommitter Test <test@example.invalid> 1700000000 +0000\ndata 0\n";
        git.pipe(commit.repeat(COMMITS).getBytes(UTF_8), "fast-import", "--quiet");
        tip = git.run("rev-parse", BRANCH);
        forks = cluster.nodes().stream().map(Watch::createOn).toList();
        for (Repo fork : forks) {
            // The default branch could get a base pack, which is sent without a walk.
            fork.pushCommits("main", 1);
            git.run("-c", "pack.window=0", "push", "--quiet", fork.url(), BRANCH);
        }
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void aCopyWithinOneNodeSucceeds() {
        copy(forks.get(0), Watch.createOn(cluster.node(0)));
    }

    @Test
    void twoNodesCopyFromEachOtherAtOnce() {
        Repo first = Watch.createOn(cluster.node(0));
        Repo second = Watch.createOn(cluster.node(1));

        CompletableFuture<Void> other =
                CompletableFuture.runAsync(() -> copy(forks.get(0), second), task -> new Thread(task).start());
        copy(forks.get(1), first);
        other.join();
    }

    private static void copy(Repo fork, Repo into) {
        Map<String, String> update = Map.of("name", BRANCH, "new_sha", tip);
        into.post("/ref-transactions", Map.of("updates", List.of(update), "from_repository_id", fork.id()))
                .statusCode(200);
        assertThat(into.refs()).isEqualTo(Map.of(BRANCH, tip));
    }
}
