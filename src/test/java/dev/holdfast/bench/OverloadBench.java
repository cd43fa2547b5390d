package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Five times as many clients as a node admits by default, which do not even wait when they are told to. */
class OverloadBench {
    private static final int CLIENTS = 5 * 512;

    @Test
    void fiveTimesTheLimit() {
        try (Node node = Fixtures.tuned(Node.on(Stores.fresh()))
                .jvm("-Xms256m", "-Xmx256m")
                .start()) {
            Git git = Git.init(node.token(), "--bare");
            List<String> shas = git.commits("main", 20_000);
            List<Repo> repos =
                    Stream.generate(() -> Repo.create(node)).limit(10).toList();
            repos.forEach(repo -> git.run("push", "--quiet", repo.url(), "main"));
            PinBench.single(node, 16, 10_000);
            Map<Integer, Integer> statuses = new ConcurrentHashMap<>();

            Load load = Load.run(
                    node,
                    CLIENTS,
                    10 * shas.size(),
                    (wire, i) -> statuses.merge(
                            wire.call(
                                            "POST",
                                            "/keep-around",
                                            Fixtures.pinBody(repos.get(i % 10).id(), List.of(shas.get(i / 10))))
                                    .status(),
                            1,
                            Integer::sum));

            Load after = PinBench.single(node, 16, 2000);
            assertThat(statuses).containsOnlyKeys(200, 429);
            assertThat(node.stores().value(Long.class, "SELECT count(*) FROM pins"))
                    .isEqualTo(12_000L + statuses.get(200));
            Figures.value("2,560 clients: pins written", "/s", statuses.get(200) / load.seconds());
            Figures.value("2,560 clients: pins refused", "/s", statuses.get(429) / load.seconds());
            Figures.value("2,560 clients: p99 of all answers", "ms", load.millis(0.99));
            Figures.value("2,560 clients: resident, with a 256 MiB heap", "MiB", node.residentMebibytes());
            Figures.value("16 clients right afterwards: p99", "ms", after.millis(0.99));
        }
    }
}
