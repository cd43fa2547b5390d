package dev.holdfast.feature.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.Repo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;

/** Clients that pin and push without a pause, and remember what was acknowledged. */
final class Writers implements AutoCloseable {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Future<?>> clients = new ArrayList<>();
    private final Set<String> pinned = ConcurrentHashMap.newKeySet();
    private final Map<String, String> pushed = new ConcurrentHashMap<>();
    private final Repo repo;
    private volatile boolean stopped;

    Writers(Repo repo) {
        this.repo = repo;
        clients.add(threads.submit(this::pinNewCommits));
        clients.add(threads.submit(this::pinNewCommits));
        clients.add(threads.submit(this::push));
        awaitProgress();
    }

    /** Waits until pins and pushes that began after this call have been acknowledged. */
    void awaitProgress() {
        int pins = pinned.size();
        int pushes = pushed.size();
        await().atMost(Watch.PATIENCE).until(() -> pinned.size() > pins + 2 && pushed.size() > pushes + 1);
    }

    /** Stops, and checks that the node's own replica has everything that was acknowledged. */
    void assertNothingLostOn(Node node) throws Exception {
        close();
        for (Future<?> client : clients) {
            client.get();
        }
        Repo there = repo.via(node);
        assertThat(there.refs()).containsAllEntriesOf(pushed);
        Watch.until(() -> assertThat(OnDisk.refs(there.directory()))
                .containsAllEntriesOf(pushed)
                .containsAllEntriesOf(
                        pinned.stream().collect(Collectors.toMap(sha -> "refs/keep-around/" + sha, sha -> sha))));
        Git.cloneOf(there.url(), node.token(), "--bare").run("fsck", "--connectivity-only");
    }

    @Override
    public void close() {
        stopped = true;
        threads.shutdown();
    }

    private void pinNewCommits() {
        Git git = Git.init(repo.node().token());
        while (!stopped) {
            String branch = "to-pin-" + UUID.randomUUID();
            List<String> commits = git.commits(branch, 200);
            if (git.attempt("push", repo.url(), branch).succeeded()) {
                commits.stream().takeWhile(sha -> !stopped).forEach(this::pin);
            }
        }
    }

    private void pin(String sha) {
        if (repo.pin("load", sha).extract().statusCode() == 200) {
            pinned.add(sha);
        }
    }

    private void push() {
        Git git = Git.init(repo.node().token());
        for (int i = 0; !stopped; i++) {
            String sha = git.commit("load");
            if (git.attempt("push", repo.url(), "HEAD:refs/heads/load-" + i).succeeded()) {
                pushed.put("refs/heads/load-" + i, sha);
            }
        }
    }
}
