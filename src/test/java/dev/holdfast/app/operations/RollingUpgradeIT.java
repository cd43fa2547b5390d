package dev.holdfast.app.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.NewerPeer;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.Repo;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Three nodes are replaced one at a time, under load. They begin as the package that {@code -Dupgrade.from} names, or else as
 * today's. So that the two sides always differ, the calls and answers of a replaced node get a field that no node knows.
 */
@Tag("slow")
class RollingUpgradeIT {
    private static final Path FROM = Path.of(System.getProperty("upgrade.from", Node.JAR.toString()));

    private final Map<Node, Proxy> proxies = new HashMap<>();

    @Test
    void noRequestToAReadyNodeFailsAndNoAcknowledgedWriteIsLost() throws InterruptedException {
        try (Cluster cluster = Cluster.start(3, this::setUp)) {
            Repo repo = Repo.create(cluster.node(0));
            NewerPeer newer = new NewerPeer();
            Load load = new Load(cluster.nodes(), List.of(repo));
            try {
                load.awaitProgress();
                for (Node node : cluster.nodes()) {
                    node.stop();
                    proxies.get(node).rewrite(newer);
                    node.jar(Node.JAR).start();
                    await().atMost(Duration.ofMinutes(1))
                            .untilAsserted(() ->
                                    node.management().get("/q/health/started").statusCode(200));
                    load.awaitProgress();
                }
            } finally {
                assertThat(load.stop()).isEmpty();
            }

            assertThat(newer.rewritten()).isPositive();
            cluster.nodes().forEach(load::assertNothingLostThrough);
            repo.verify();
            await().untilAsserted(() -> cluster.nodes()
                    .forEach(node -> node.management().get("/q/health").statusCode(200)));
            assertThat(cluster.nodes())
                    .allSatisfy(node -> assertThat(node.log()).doesNotContain("Cutting off", " ERROR "));
        } finally {
            proxies.values().forEach(Proxy::close);
        }
    }

    private void setUp(Node node) {
        Proxy proxy = Proxy.toPeer(node);
        proxies.put(node, proxy);
        node.jar(FROM).env("HOLDFAST_NODE_URL", proxy.url()).env("HOLDFAST_STORAGE_TIMEOUT", "30s");
    }
}
