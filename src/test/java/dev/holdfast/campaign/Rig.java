package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.is;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Three nodes on stores of their own, each behind a proxy for its peers and with one to each store. */
final class Rig implements AutoCloseable {
    static final Duration CONVERGENCE = Duration.ofSeconds(Long.getLong("converge", 60));

    final Stores stores = Stores.isolated();
    final Map<Node, Wiring> wiring = new HashMap<>();
    final Cluster cluster = Cluster.start(stores, 3, this::wire);
    final List<Repo> repos =
            Stream.generate(() -> Repo.create(cluster.node(0))).limit(3).toList();

    record Wiring(Proxy peers, Proxy postgres, Proxy redis) {}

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
            repo.awaitJob(
                    repo.post("/verify", Map.of())
                            .statusCode(202)
                            .extract()
                            .jsonPath()
                            .getLong("id"),
                    "done");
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
    }

    private void wire(Node node) {
        Wiring proxies = new Wiring(Proxy.to(node.url()), Proxy.to(stores.databaseUrl()), Proxy.to(stores.redisUrl()));
        wiring.put(node, proxies);
        node.env("HOLDFAST_NODE_URL", proxies.peers().url())
                .env("HOLDFAST_DATABASE_URL", proxies.postgres().url())
                .env("HOLDFAST_REDIS_URL", proxies.redis().url())
                .env("HOLDFAST_STORAGE_TIMEOUT", "2s")
                .env("HOLDFAST_REMOVE_AFTER", "0s");
    }
}
