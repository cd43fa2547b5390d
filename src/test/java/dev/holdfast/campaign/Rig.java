package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SmallDisk;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Wire;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.store.catalog.Repository;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;

/** Three nodes on stores of their own, each behind a proxy for its peers and with one to each store. It also acts as their operator. */
final class Rig implements AutoCloseable {
    static final Duration CONVERGENCE = Duration.ofSeconds(60);

    final Map<Node, Wiring> wiring = new HashMap<>();
    final Strangers strangers = new Strangers();
    final PostgresPair postgres;
    final RedisPair redis;
    final Cluster cluster;
    private final History history;
    private List<Repo> repos = List.of();
    private SmallDisk smallDisk;

    record Wiring(Proxy peers, Proxy postgres, Proxy redis) {}

    /** It has what these faults need: a standby of PostgreSQL, or a {@link SmallDisk} as the last node's. */
    Rig(List<Fault> faults, History history) {
        this.history = history;
        Stores stores = Stores.isolated();
        postgres = new PostgresPair(stores, faults.stream().anyMatch(Fault::needsStandby));
        redis = new RedisPair(stores);
        cluster = Cluster.start(stores, 3, node -> {
            wire(node, stores);
            if (faults.contains(Fault.FULL_DISK) && wiring.size() == 3) {
                smallDisk = new SmallDisk(node, 256);
            }
        });
        cluster.nodes().forEach(node -> strangers.plant(root(node)));
    }

    /** The repositories that the clients of this round work in. */
    List<Repo> repos() {
        return repos;
    }

    void createRepos(Writes writes) {
        repos = Stream.generate(() ->
                        patiently().until(() -> writes.create("campaign/" + UUID.randomUUID()), Optional::isPresent))
                .limit(3)
                .map(created -> new Repo(
                        cluster.node(0), created.orElseThrow().get("id").asLong()))
                .toList();
    }

    List<Proxy> addresses(Function<Wiring, Proxy> store) {
        return wiring.values().stream().map(store).toList();
    }

    SmallDisk smallDisk() {
        return smallDisk;
    }

    Node onSmallDisk() {
        return cluster.node(2);
    }

    /** The node's repositories, as this process finds them. */
    Path root(Node node) {
        Path root = node.dataDir().resolve("repositories");
        return smallDisk != null && node == onSmallDisk() ? smallDisk.reach(root) : root;
    }

    Path directory(Node node, long repository) {
        return root(node).resolve(Repository.replicaPath(new RepositoryId(repository)));
    }

    /** How many disks have the repository's directory. */
    long copiesOf(long repository) {
        return cluster.nodes().stream()
                .filter(node -> Files.exists(directory(node, repository)))
                .count();
    }

    /** Calls the API until it succeeds, and records nothing. All nodes must be running. */
    Wire.Answer call(String method, String path, Object body) {
        List<Wire.Answer> answers = new ArrayList<>();
        patiently().ignoreExceptions().untilAsserted(() -> {
            try (Wire wire = new Wire(cluster.node(0), CONVERGENCE)) {
                Wire.Answer answer = wire.call(method, path, body);
                assertThat(answer.status())
                        .as("%s %s: %s", method, path, answer.text())
                        .isBetween(200, 299);
                answers.add(answer);
            }
        });
        return answers.get(0);
    }

    List<JsonNode> list(String path) {
        List<JsonNode> items = new ArrayList<>();
        for (String next = path; next != null; ) {
            Wire.Answer page = call("GET", next, null);
            page.json().forEach(items::add);
            next = page.next();
        }
        return items;
    }

    /** Waits until every replica of every repository is current. Nothing is asked of the cluster: it must get there by itself. */
    void awaitReplicas() {
        patiently().untilAsserted(() -> assertThat(list("/dataloss")).isEmpty());
    }

    void awaitPins() {
        patiently().untilAsserted(() -> assertThat(postgres.primary().sql("""
                        SELECT * FROM pins WHERE state IN ('pending', 'released')
                                             AND repository_id IN (SELECT id FROM repositories) LIMIT 5""")).isEmpty());
    }

    /** Has every replica checked in full, and repaired if need be. */
    void verify(Repo repo) {
        awaitJob(call("POST", repo.path("/verify"), Map.of()));
    }

    void prune(Repo repo, long graceSeconds) {
        awaitJob(startPruning(repo, graceSeconds));
    }

    /** It is recorded, since it cuts the grace period short. The answer is the job. */
    Wire.Answer startPruning(Repo repo, long graceSeconds) {
        history.add(Call.note(Call.Kind.HOUSEKEEP, repo.id(), "", "", Long.toString(graceSeconds), ""));
        return call("POST", repo.path("/housekeeping"), Map.of("grace_seconds", graceSeconds));
    }

    static ConditionFactory patiently() {
        return await().atMost(CONVERGENCE).pollInSameThread().pollInterval(Duration.ofMillis(50));
    }

    @Override
    public void close() {
        cluster.close();
        wiring.values()
                .forEach(proxies -> List.of(proxies.peers(), proxies.postgres(), proxies.redis())
                        .forEach(Proxy::close));
        postgres.close();
        redis.close();
        Optional.ofNullable(smallDisk).ifPresent(SmallDisk::close);
    }

    private void awaitJob(Wire.Answer started) {
        String job = "/jobs/" + started.json().get("id");
        patiently().atMost(CONVERGENCE.multipliedBy(2)).untilAsserted(() -> {
            JsonNode state = call("GET", job, null).json();
            assertThat(state.get("state").asText()).as("%s", state).isEqualTo("done");
        });
    }

    private void wire(Node node, Stores stores) {
        Wiring proxies = new Wiring(Proxy.toPeer(node), Proxy.to(stores.databaseUrl()), Proxy.to(stores.redisUrl()));
        wiring.put(node, proxies);
        node.allowInLog("has been blocked for");
        node.env("HOLDFAST_NODE_URL", proxies.peers().url())
                .env("HOLDFAST_DATABASE_URL", proxies.postgres().url())
                .env("HOLDFAST_REDIS_URL", proxies.redis().url())
                .env("HOLDFAST_STORAGE_TIMEOUT", "2s")
                .env("HOLDFAST_STOP_DELAY", "0s")
                .env("HOLDFAST_STOP_TIMEOUT", "2s")
                .env("HOLDFAST_RETRY_FIRST_DELAY", "100ms")
                // So short that a delete can become final during a fault.
                .env("HOLDFAST_REMOVE_AFTER", "2s");
    }
}
