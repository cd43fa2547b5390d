package dev.holdfast.write;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;

import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Copies from a fork that take longer than a call to a storage may. Peers reach each of the two nodes through a proxy. */
@Tag("slow")
class ForkCopiesIT {
    private static final Map<String, Proxy> proxies = new HashMap<>();

    private static Cluster cluster;

    @BeforeAll
    static void start() {
        cluster = Cluster.start(2, node -> {
            proxies.put(node.name(), Proxy.to(node.directUrl()));
            node.env("HOLDFAST_NODE_URL", proxies.get(node.name()).url());
        });
        Watch.wholeness(cluster.nodes());
    }

    @AfterAll
    static void stop() {
        cluster.close();
        proxies.values().forEach(Proxy::close);
    }

    @Test
    void aRefTransactionAndAPinCompleteAndHoldUpNoOtherWrite() {
        Repo fork = Watch.createOn(cluster.node(0));
        Repo moved = Watch.createOn(cluster.node(1));
        Repo pinned = Watch.createOn(cluster.node(1));
        Git git = Git.init(fork.node().token());
        String sha = git.commit("large", "noise", GitExchange.noise(5 << 20));
        git.run("push", fork.url(), "main");
        // The proxy relays at most 64 KiB at a time, so the copy takes 8 s or more.
        Proxy slow = proxies.get(fork.node().name());
        slow.delay(Duration.ofMillis(100));

        CompletableFuture<Void> transaction = inBackground(() -> copy(fork, Map.of("refs/heads/copy", sha), moved));
        Watch.until(() -> assertThat(GitExchange.files(moved)).isNotEmpty());
        CompletableFuture<Void> pin = inBackground(() -> pinned.node()
                .api()
                .post(
                        "/keep-around",
                        Map.of(
                                "repositories",
                                List.of(Map.of("id", pinned.id())),
                                "shas",
                                List.of(sha),
                                "from_repository_id",
                                fork.id())));
        moved.pushCommits("main", 1);
        transaction.join();
        pin.join();

        moved.get("/ref-changes").body("name", contains("refs/heads/copy", "refs/heads/main"));
        pinned.awaitPin(sha, "kept");
        slow.restore();
        assertThat(List.of(moved, pinned)).allMatch(repo -> repo.canFetch(sha));
    }

    @Test
    void aFastForwardFromAForkThatCannotBeAskedMayBeTriedAgain() {
        Repo fork = Watch.createOn(cluster.node(0));
        Repo into = Watch.createOn(cluster.node(1));
        List<String> line = fork.pushCommits("main", 2);
        copy(fork, Map.of("refs/heads/main", line.get(0)), into);
        Map<String, Object> update = Map.of("name", "refs/heads/main", "new_sha", line.get(1), "fast_forward", true);
        Map<String, Object> body = Map.of("updates", List.of(update), "from_repository_id", fork.id());

        Proxy toFork = proxies.get(fork.node().name());
        toFork.cut();
        try {
            into.post("/ref-transactions", body).statusCode(503);
        } finally {
            toFork.restore();
        }

        Watch.until(() -> into.post("/ref-transactions", body).statusCode(200));
    }

    @Test
    @EnabledIfSystemProperty(named = "history", matches = ".+")
    void allRefsOfARealProjectAreCopiedInOneTransaction() {
        Repo fork = Watch.createOn(cluster.node(0));
        Repo copy = Watch.create(cluster.node(1), 2);
        Git.cloneOf(System.getProperty("history"), Node.ADMIN_TOKEN, "--mirror", "--shared")
                .run("push", "--quiet", "--mirror", fork.url());
        Map<String, String> refs = fork.refs();

        copy(fork, refs, copy);

        assertThat(copy.refs()).isNotEmpty().isEqualTo(refs);
    }

    private static void copy(Repo fork, Map<String, String> refs, Repo into) {
        List<Map<String, String>> updates = refs.entrySet().stream()
                .map(ref -> Map.of("name", ref.getKey(), "old_sha", GitExchange.ZERO, "new_sha", ref.getValue()))
                .toList();
        into.post("/ref-transactions", Map.of("updates", updates, "from_repository_id", fork.id()))
                .statusCode(200);
    }

    private static CompletableFuture<Void> inBackground(Runnable call) {
        return CompletableFuture.runAsync(call, task -> new Thread(task).start());
    }
}
