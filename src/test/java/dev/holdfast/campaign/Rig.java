package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.is;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SmallDisk;
import dev.holdfast.harness.Stores;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Three nodes on stores of their own, each behind a proxy for its peers and with one to each store. */
final class Rig implements AutoCloseable {
    static final Duration CONVERGENCE = Duration.ofSeconds(60);

    final Stores stores = Stores.isolated();
    final Map<Node, Wiring> wiring = new HashMap<>();
    final Strangers strangers = new Strangers();
    final Cluster cluster;
    final List<Repo> repos;
    private final Map<Repo, String> replicaPaths;
    private SmallDisk smallDisk;

    record Wiring(Proxy peers, Proxy postgres, Proxy redis) {}

    /** With {@code fillable}, the last node's disk is a {@link SmallDisk}. */
    Rig(boolean fillable) {
        cluster = Cluster.start(stores, 3, node -> {
            wire(node);
            if (fillable && wiring.size() == 3) {
                smallDisk = new SmallDisk(node, 256);
            }
        });
        cluster.nodes().forEach(node -> strangers.plant(root(node)));
        repos = Stream.generate(() -> Repo.create(cluster.node(0))).limit(3).toList();
        replicaPaths = repos.stream()
                .collect(Collectors.toMap(
                        repo -> repo, repo -> repo.get("").extract().<String>path("replica_path")));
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

    Path directory(Node node, Repo repo) {
        return root(node).resolve(replicaPaths.get(repo));
    }

    /** Waits until every replica is current and no pin waits. Nothing is asked of the cluster: it must get there by itself. */
    void awaitConverged(boolean pinsToo) {
        await().atMost(CONVERGENCE)
                .pollInterval(Duration.ofMillis(200))
                .ignoreExceptions()
                .untilAsserted(() -> {
                    for (Repo repo : repos) {
                        repo.get("/replicas").statusCode(200).body("findAll { it.current }.size()", is(3));
                    }
                    if (pinsToo) {
                        assertThat(stores.sql("SELECT * FROM pins WHERE state IN ('pending', 'released') LIMIT 5"))
                                .isEmpty();
                    }
                });
    }

    /** Has every replica checked in full, and repaired if need be. */
    void verify(Repo repo) {
        await().atMost(CONVERGENCE).ignoreExceptions().until(() -> {
            repo.verify();
            return true;
        });
    }

    @Override
    public void close() {
        cluster.close();
        wiring.values()
                .forEach(proxies -> List.of(proxies.peers(), proxies.postgres(), proxies.redis())
                        .forEach(Proxy::close));
        stores.close();
        Optional.ofNullable(smallDisk).ifPresent(SmallDisk::close);
    }

    private void wire(Node node) {
        Wiring proxies = new Wiring(Proxy.toPeer(node), Proxy.to(stores.databaseUrl()), Proxy.to(stores.redisUrl()));
        wiring.put(node, proxies);
        node.allowInLog("has been blocked for");
        node.env("HOLDFAST_NODE_URL", proxies.peers().url())
                .env("HOLDFAST_DATABASE_URL", proxies.postgres().url())
                .env("HOLDFAST_REDIS_URL", proxies.redis().url())
                .env("HOLDFAST_STORAGE_TIMEOUT", "2s")
                .env("HOLDFAST_REMOVE_AFTER", "10s");
    }
}
