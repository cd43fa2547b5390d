package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** What size does to speed, memory and open files. */
class GrowthBench {
    private static final int PINS = Integer.getInteger("pins", 1_000_000);
    private static final int SAMPLES = 1000;

    /** Both repositories hold the same commits, and are measured in turns. */
    @Test
    void aMillionPins() {
        try (Node node = Fixtures.node()) {
            Git history = Git.init(node.token(), "--bare");
            List<String> shas = history.commits("history", PINS + 3 * SAMPLES);
            List<Repo> repos = List.of(Repo.create(node), Repo.create(node));
            for (Repo repo : repos) {
                history.run("push", "--quiet", repo.url(), "history");
                repo.pushCommits("main", 1);
            }
            Load.run(
                    node,
                    1,
                    PINS / 10_000,
                    (wire, i) -> Fixtures.pin(wire, repos.get(0).id(), shas.subList(i * 10_000, (i + 1) * 10_000)));
            repos.forEach(repo -> repo.prune(0));
            node.stores().sql("VACUUM ANALYZE");
            node.stores().sql("CHECKPOINT");
            PinBench.single(node, 2, 8000);

            AtomicInteger next = new AtomicInteger(2 * PINS);
            compare("a pin", repos, 60, repo -> {
                int first = next.getAndAdd(50) / 100 * 50;
                return Load.run(node, 1, 50, (wire, i) -> Fixtures.pin(wire, repo.id(), List.of(shas.get(first + i))))
                        .millis(0.5);
            });
            Git client = Git.init(node.token());
            compare("a push", repos, 40, repo -> {
                client.commit("small");
                return 1000 * Clock.seconds(() -> client.run("push", "--quiet", repo.url(), "main:work"));
            });
            compare("a fetch", repos, 40, repo -> {
                Git fresh = Git.init(node.token());
                return 1000 * Clock.seconds(() -> fresh.run("fetch", "--quiet", repo.url(), "main"));
            });
            compare("ls-remote", repos, 40, repo -> 1000 * Clock.seconds(() -> client.run("ls-remote", repo.url())));
        }
    }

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
                    wire.send("GET", "/git/-/" + id + ".git/info/refs?service=git-upload-pack", "", new byte[0])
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
            Repo small = filled(node, 2500);
            Repo large = filled(node, 25_000);
            List.of(large, small).forEach(repo -> repo.prune(0));
            Figures.ratio(
                    "housekeeping of 200,000 objects, against 20,000",
                    "s",
                    Clock.seconds(() -> large.prune(0)),
                    Clock.median(3, () -> Clock.seconds(() -> small.prune(0))));

            List<String> shas = large.pushCommits("pinned", 20_000);
            Load.run(node, 1, 2000, (wire, i) -> Fixtures.pin(wire, large.id(), List.of(shas.get(i))));
            CompletableFuture<Void> housekeeping = CompletableFuture.runAsync(() -> large.prune(0));
            Load beside = Load.run(node, 1, shas.size() - 2000, (wire, i) -> {
                if (!housekeeping.isDone()) {
                    Fixtures.pin(wire, large.id(), List.of(shas.get(2000 + i)));
                }
            });
            assertThat(housekeeping).isCompleted();
            Figures.value("the slowest pin during that housekeeping", "ms", beside.millis(1));
        }
    }

    private static Repo filled(Node node, int commits) {
        Repo repo = Repo.create(node);
        Fixtures.project(commits).run("push", "--quiet", repo.url(), "main");
        return repo;
    }

    private static void compare(String work, List<Repo> pinnedAndNot, int rounds, Function<Repo, Double> millis) {
        Figures.ratio(
                "%s with %,d pins, against none".formatted(work, PINS),
                "ms",
                Turns.take(
                        rounds, turn -> millis.apply(pinnedAndNot.get(0)), turn -> millis.apply(pinnedAndNot.get(1))));
    }
}
