package dev.holdfast.app.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Pushes, pins and fetches without pause, each through a node that has just said that it is ready. */
final class Load {
    private final List<String> failures = new CopyOnWriteArrayList<>();

    private final List<AtomicInteger> successes = new ArrayList<>();
    private final List<Thread> clients = new ArrayList<>();
    private final Map<Repo, String> lastPushed = new ConcurrentHashMap<>();
    private final Set<String> pinned = ConcurrentHashMap.newKeySet();
    private final List<Node> nodes;
    private volatile boolean stopped;

    /** Each repository has clients of its own. */
    Load(List<Node> nodes, List<Repo> repos) {
        this.nodes = nodes;
        for (Repo repo : repos) {
            List<String> shas = repo.pushCommits("history", 2000);
            AtomicInteger pins = new AtomicInteger();
            Git pusher = Git.init(Node.ADMIN_TOKEN);
            Git fetcher = Git.init(Node.ADMIN_TOKEN);
            pusher.commit("first");
            pusher.run("push", "--quiet", repo.url(), "main");
            client(node -> {
                pusher.commit("next");
                pusher.run("push", "--quiet", repo.via(node).url(), "main");
                lastPushed.put(repo, pusher.run("rev-parse", "HEAD"));
                fetcher.run("fetch", "--quiet", repo.via(node).url(), "main");
                assertThat(fetcher.run("rev-parse", "FETCH_HEAD")).isEqualTo(lastPushed.get(repo));
            });
            client(node -> pin(repo.via(node), shas.get(pins.getAndIncrement() % shas.size())));
        }
        clients.forEach(Thread::start);
    }

    static boolean isReady(Node node) {
        try {
            return node.management().get("/q/health/ready").extract().statusCode() == 200;
        } catch (Exception notListening) {
            return false;
        }
    }

    /** Waits until every client has succeeded once more, or one has failed. */
    void awaitProgress() {
        successes.forEach(count -> count.set(0));
        await().atMost(Duration.ofMinutes(1))
                .until(() -> !failures.isEmpty() || successes.stream().allMatch(count -> count.get() > 0));
    }

    /** Gives the failures. */
    List<String> stop() throws InterruptedException {
        stopped = true;
        for (Thread client : clients) {
            client.join();
        }
        return failures;
    }

    /** After {@link #stop}: the node serves every push and every pin that was acknowledged. */
    void assertNothingLostThrough(Node node) {
        lastPushed.forEach((repo, sha) -> Git.cloneOf(repo.via(node).url(), node.token(), "--bare")
                .run("merge-base", "--is-ancestor", sha, "main"));
        assertThat(node.stores().sql("SELECT sha FROM pins WHERE state = 'kept'"))
                .extracting(pin -> pin.get("sha"))
                .containsAll(pinned);
    }

    private void pin(Repo repo, String sha) {
        assertThat(repo.pin("load", sha).extract().asString())
                .containsPattern("\"outcome\":\"(written|already_kept)\"");
        pinned.add(sha);
    }

    private void client(Consumer<Node> operation) {
        AtomicInteger count = new AtomicInteger();
        successes.add(count);
        clients.add(new Thread(() -> {
            for (int turn = 0; !stopped; turn++) {
                Node node = nodes.get(turn % nodes.size());
                if (isReady(node) && succeeds(operation, node)) {
                    count.incrementAndGet();
                }
            }
        }));
    }

    /** On a slow machine a client can outlast the notice of the node that it chose. It must then be turned away cleanly. */
    private boolean succeeds(Consumer<Node> operation, Node node) {
        try {
            operation.accept(node);
            return true;
        } catch (Exception | AssertionError failure) {
            boolean turnedAway = Pattern.compile(
                            "This node is stopping, and has changed|HTTP 503|Connection refused|Failed to connect")
                    .matcher(failure.toString())
                    .find();
            if (!turnedAway || isReady(node)) {
                failures.add(Instant.now() + " through " + node.name() + ": " + failure);
            }
            return false;
        }
    }
}
