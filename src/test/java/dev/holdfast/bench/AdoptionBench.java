package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Adopting and using a repository in the files format, with very many packed keep-around refs to a commit each. */
class AdoptionBench {
    private static final int PINS = Integer.getInteger("pins", 1_000_000);

    @Test
    void aMillionKeepAroundRefs() throws IOException {
        try (Node node =
                Fixtures.tuned(Node.on(Stores.fresh())).jvm("-Xms64m", "-Xmx1g").start()) {
            Git git = Git.init(node.token(), "--bare");
            List<String> shas = git.commits("history", PINS + 1);
            List<String> kept = shas.subList(0, PINS);
            Path directory = Files.move(git.directory(), node.dataDir().resolve("repositories/old.git"));
            Files.write(
                    directory.resolve("packed-refs"),
                    Stream.concat(
                                    Stream.of("# pack-refs with: peeled fully-peeled sorted "),
                                    kept.stream().sorted().map(sha -> sha + " refs/keep-around/" + sha))
                            .toList());

            long start = System.nanoTime();
            Repo repo = new Repo(
                    node,
                    node.api()
                            .post(
                                    "/repositories/adopt",
                                    Map.of("node", node.name(), "replica_path", "old.git", "relative_path", "old.git"))
                            .statusCode(201)
                            .extract()
                            .jsonPath()
                            .getLong("id"));
            report("adoption", (System.nanoTime() - start) / 1e9);
            Figures.value("resident after that, with a 1 GiB heap", "MiB", node.residentMebibytes());
            Fixtures.assertPinned(repo, kept);

            Git client = Git.init(node.token());
            client.commit("small");
            report("a push", Clock.seconds(() -> client.run("push", "--quiet", repo.url(), "main")));
            report(
                    "a pin",
                    Clock.seconds(() -> repo.pin("review", shas.get(PINS)).statusCode(200)));

            node.kill();
            node.jvm("-Xmx2g").start();
            report(
                    "the first read after a kill",
                    Clock.seconds(() -> await().atMost(Duration.ofMinutes(10))
                            .untilAsserted(
                                    () -> repo.get("/commits/" + kept.get(0)).statusCode(200))));
            report("housekeeping", Clock.seconds(() -> keepHouse(repo)));
            assertThat(repo.canFetch(kept.get(0))).isTrue();
        }
    }

    /** It may take longer than {@link Repo#prune} waits. */
    private static void keepHouse(Repo repo) {
        int job = repo.post("/housekeeping", Map.of()).statusCode(202).extract().path("id");
        await().atMost(Duration.ofMinutes(20))
                .until(() -> "done"
                        .equals(repo.node().api().get("/jobs/" + job).extract().path("state")));
    }

    private static void report(String work, double seconds) {
        Figures.value("%s, with %,d keep-around refs in the files format".formatted(work, PINS), "s", seconds);
    }
}
