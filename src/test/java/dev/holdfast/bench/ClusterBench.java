package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Three nodes on this one machine: pins, and how long failures take to pass. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ClusterBench {
    private static Cluster cluster;

    @BeforeAll
    static void start() {
        cluster = Cluster.start(3, Fixtures::tuned);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    @Order(1)
    void pins() {
        // Three compilers share the cores, so the warm-up is long.
        PinBench.compare(cluster.nodes(), 16, 75_000, 3000, "pins, 16 clients, three replicas");
    }

    @Test
    @Order(2)
    void twoNodesFrozen() {
        Repo repo = Repo.create(cluster.node(0));
        String sha = repo.pushCommits("main", 1).get(0);
        List<Node> others = cluster.nodes().subList(1, 3);
        others.forEach(Node::freeze);
        Figures.value(
                "two of three nodes frozen: a pin answers pending",
                "s",
                Clock.seconds(() -> repo.pin("bench", sha).statusCode(202)));
        others.forEach(Node::resume);
        Figures.value("they resume: the pin lands", "s", Clock.seconds(() -> repo.awaitPin(sha, "kept")));
    }

    @Test
    @Order(3)
    void thePrimaryDiesAndReturns() {
        Repo anywhere = Repo.create(cluster.node(0));
        List<String> shas = anywhere.pushCommits("main", 30_000);
        Node primary = cluster.node(anywhere.get("/replicas").extract().<String>path("find { it.primary }.node"));
        Repo repo = anywhere.via(cluster.nodes().stream()
                .filter(node -> node != primary)
                .findFirst()
                .orElseThrow());
        Set<String> written = ConcurrentHashMap.newKeySet();
        AtomicLong killedAt = new AtomicLong();
        AtomicLong resumedAt = new AtomicLong(Long.MAX_VALUE);
        Load.run(repo.node(), 8, shas.size(), (wire, i) -> {
            if (i == 2000) {
                primary.process().destroyForcibly();
                killedAt.set(System.nanoTime());
            }
            boolean afterKill = killedAt.get() != 0;
            if (resumedAt.get() == Long.MAX_VALUE
                    && wire.call("POST", "/keep-around", Fixtures.pinBody(repo.id(), List.of(shas.get(i))))
                                    .status()
                            == 200) {
                written.add(shas.get(i));
                resumedAt.accumulateAndGet(afterKill ? System.nanoTime() : Long.MAX_VALUE, Math::min);
            }
        });
        assertThat(resumedAt.get()).isLessThan(Long.MAX_VALUE);
        assertThat(repo.node().api().list(repo.path("/pins?limit=1000")).stream()
                        .filter(pin -> pin.get("state").equals("kept"))
                        .map(pin -> pin.get("sha"))
                        .collect(Collectors.toSet()))
                .containsAll(written);
        Figures.value("the primary is killed under load: writes resume", "s", (resumedAt.get() - killedAt.get()) / 1e9);

        repo.pushCommits("while-away", 100);
        primary.awaitExit();
        primary.start();
        Figures.value(
                "it has started again: its replica is current",
                "s",
                Clock.seconds(() ->
                        await().until(() -> repo.get("/replicas").extract().<Boolean>path("every { it.current }"))));
    }
}
