package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Wire;
import dev.holdfast.transport.GitExchange;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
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

    @Test
    void housekeepingAtTenTimesTheSize() {
        try (Node node = Fixtures.node()) {
            // The first commit brings 2,220 objects, and each other about 8.
            List<Git> projects = List.of(Fixtures.project(52_500), Fixtures.project(5000));
            List<Repo> repos =
                    projects.stream().map(project -> filled(node, project)).toList();
            repos.forEach(repo -> afterDeleting(repo, "old-6"));
            bySize("housekeeping after 200 commits, half of them abandoned", repos, (repo, turn) -> {
                repo.pushCommits("kept-" + turn, 100);
                repo.pushCommits("abandoned", 100);
                return afterDeleting(repo, "abandoned");
            });
            bySize(
                    "housekeeping that must write every pack anew",
                    repos,
                    (repo, turn) -> afterDeleting(repo, "old-" + turn));
            bySize(
                    "git repack -adb",
                    projects,
                    (git, turn) ->
                            Shell.run(git.directory(), "git repack -adbq").seconds());

            Repo large = repos.get(0);

            List<String> shas = large.pushCommits("pinned", 20_000);
            Load.run(node, 1, 2000, (wire, i) -> Fixtures.pin(wire, large.id(), List.of(shas.get(i))));
            CompletableFuture<Void> housekeeping = CompletableFuture.runAsync(() -> afterDeleting(large, "old-5"));
            Load beside = Load.run(node, 1, shas.size() - 2000, (wire, i) -> {
                if (!housekeeping.isDone()) {
                    Fixtures.pin(wire, large.id(), List.of(shas.get(2000 + i)));
                }
            });
            assertThat(housekeeping).isCompleted();
            Figures.value("the slowest pin while every pack is written anew", "ms", beside.millis(1));
        }
    }

    /** The seconds that housekeeping then takes. */
    private static double afterDeleting(Repo repo, String branch) {
        repo.deleteBranch(branch);
        try (Wire wire = new Wire(repo.node())) {
            return Clock.seconds(() -> {
                String job = "/jobs/"
                        + wire.call("POST", repo.path("/housekeeping"), Map.of("grace_seconds", 0))
                                .expect(202)
                                .json()
                                .get("id");
                await().atMost(Duration.ofMinutes(2))
                        .pollInterval(Duration.ofMillis(10))
                        .until(() -> wire.call("GET", job, null)
                                .json()
                                .get("state")
                                .asText()
                                .equals("done"));
            });
        }
    }

    private static Repo filled(Node node, Git project) {
        Repo repo = Repo.create(node);
        project.run("push", "--quiet", repo.url(), "main");
        IntStream.range(0, 7).forEach(i -> repo.pushCommits("old-" + i, 1));
        repo.prune(0);
        return repo;
    }

    private static <T> void bySize(String work, List<T> largeAndSmall, BiFunction<T, Integer, Double> seconds) {
        Figures.ratio(work + ": 420,000 objects, against 42,000", "s", Turns.onEach(5, largeAndSmall, seconds));
    }

    private static void compare(String work, List<Repo> pinnedAndNot, BiFunction<Repo, Integer, Double> millis) {
        Figures.ratio(
                "%s with %,d pins, against none".formatted(work, PINS),
                "ms",
                Turns.onEach(ROUNDS, pinnedAndNot, millis));
    }
}
