package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;

/** What size does to speed, memory and open files. */
class GrowthBench {
    private static final int PINS = Integer.getInteger("pins", 1_000_000);
    private static final int ROUNDS = 25;
    private static final int PINS_A_ROUND = 100;

    /** Both repositories hold the same commits. Each has a node and a database of its own. */
    @Test
    void aMillionPins() {
        try (Node pinned = Fixtures.node();
                Node plain = Fixtures.node()) {
            Git history = Git.init(pinned.token(), "--bare");
            List<String> shas = history.commits("history", PINS + ROUNDS * PINS_A_ROUND);
            List<Repo> repos = List.of(Repo.create(pinned), Repo.create(plain));
            for (Repo repo : repos) {
                history.run("push", "--quiet", repo.url(), "history");
                repo.pushCommits("main", 1);
            }
            Load.run(
                    pinned,
                    1,
                    PINS / 10_000,
                    (wire, i) -> Fixtures.pin(wire, repos.get(0).id(), shas.subList(i * 10_000, (i + 1) * 10_000)));
            for (Repo repo : repos) {
                repo.prune(0);
                PinBench.single(repo.node(), 2, 8000);
                Rehearsal.pushes(repo.node(), 2000);
                Rehearsal.listings(repo, 2000);
                repo.node().stores().sql("VACUUM ANALYZE");
                repo.node().stores().sql("CHECKPOINT");
            }

            compare(
                    "a pin",
                    repos,
                    (repo, round) -> Load.run(
                                    repo.node(),
                                    1,
                                    PINS_A_ROUND,
                                    (wire, i) -> Fixtures.pin(
                                            wire, repo.id(), List.of(shas.get(PINS + round * PINS_A_ROUND + i))))
                            .millis(0.5));
            Git client = Git.init(pinned.token());
            compare("a push", repos, (repo, round) -> {
                String sha = client.commit("small");
                double millis = 1000 * Clock.seconds(() -> client.run("push", "--quiet", repo.url(), "main:work"));
                assertThat(repo.refs()).containsEntry("refs/heads/work", sha);
                return millis;
            });
            compare("a fetch", repos, (repo, round) -> {
                Git fresh = Git.init(pinned.token());
                return 1000 * Clock.seconds(() -> fresh.run("fetch", "--quiet", repo.url(), "main"));
            });
            compare(
                    "ls-remote",
                    repos,
                    (repo, round) -> 1000 * Clock.seconds(() -> client.run("ls-remote", repo.url())));
            Fixtures.assertPinned(repos.get(0), shas);
        }
    }

    /** Each is created, pushed to, pinned in and read. */
    @Test
    void tenThousandRepositories() {
        try (Node node = Node.on(Stores.fresh()).jvm("-Xmx256m").start()) {
            for (int total : new int[] {2000, 8000}) {
                Load.run(node, 8, total, (wire, i) -> {
                    long id = wire.call("POST", "/repositories", Map.of("relative_path", total + "/" + i))
                            .expect(201)
                            .json()
                            .get("id")
                            .asLong();
                    String sha = Rehearsal.push(wire, new Repo(node, id), "refs/heads/main", GitExchange.ZERO);
                    Fixtures.pin(wire, id, List.of(sha));
                    wire.call("GET", "/repositories/" + id + "/commits/" + sha, null)
                            .expect(200);
                });
                String touched = "%,d repositories touched"
                        .formatted(node.stores().value(Long.class, "SELECT count(*) FROM repositories"));
                Figures.value(touched + ": open files", "", node.openFiles());
                Figures.value(touched + ": resident, with a 256 MiB heap", "MiB", node.residentMebibytes());
            }
        }
    }

    private static void compare(String work, List<Repo> pinnedAndNot, BiFunction<Repo, Integer, Double> millis) {
        Figures.ratio(
                "%s with %,d pins, against none".formatted(work, PINS),
                "ms",
                Turns.onEach(ROUNDS, pinnedAndNot, millis));
    }
}
