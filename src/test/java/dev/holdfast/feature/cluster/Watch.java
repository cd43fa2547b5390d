package dev.holdfast.feature.cluster;

import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasSize;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** What the cluster's tests look at, and wait for. */
public final class Watch {
    static final Duration PATIENCE = Duration.ofSeconds(90);

    private Watch() {}

    public static void until(Runnable assertion) {
        await().atMost(PATIENCE).pollInterval(Duration.ofMillis(100)).untilAsserted(assertion::run);
    }

    public static Repo create(Node node, int factor) {
        return Repo.create(node, Map.of("relative_path", UUID.randomUUID() + ".git", "replication_factor", factor));
    }

    /** A repository whose only replica is on this node. */
    public static Repo createOn(Node node) {
        return Stream.generate(() -> create(node, 1))
                .filter(repo -> replicas(repo).contains(node.name()))
                .findFirst()
                .orElseThrow();
    }

    /** The nodes of the replicas for which a condition such as {@code it.primary} holds. */
    public static List<String> replicas(Repo repo, String condition) {
        return repo.get("/replicas").statusCode(200).extract().path("findAll { " + condition + " }.node");
    }

    public static List<String> replicas(Repo repo) {
        return replicas(repo, "true");
    }

    /** Waits until there are exactly so many replicas, all current and voting. */
    public static void settled(Repo repo, int count) {
        until(() -> repo.get("/replicas")
                .body("$", hasSize(count))
                .body("every { it.current && it.voting }", equalTo(true)));
    }

    static void health(Node observer, Node node, boolean healthy) {
        until(() -> observer.api()
                .get("/nodes")
                .body("find { it.name == '%s' }.healthy".formatted(node.name()), equalTo(healthy)));
    }

    /** Waits until every node finds every other healthy, and its circuit closed. */
    public static void wholeness(List<Node> nodes) {
        until(() -> nodes.forEach(node ->
                node.api().get("/nodes").body("every { it.healthy && it.circuit == 'closed' }", equalTo(true))));
    }

    /** Spares a test the wait until the claims on a killed node's jobs run out. The other nodes' claims lapse too. */
    public static void lapseClaims(Node killed) {
        killed.stores().sql("UPDATE jobs SET run_at = now() WHERE state = 'running'");
    }

    public static List<Node> except(List<Node> nodes, Node node) {
        return nodes.stream().filter(other -> other != node).toList();
    }

    public static long job(ValidatableResponse accepted) {
        return accepted.statusCode(202).extract().jsonPath().getLong("id");
    }
}
