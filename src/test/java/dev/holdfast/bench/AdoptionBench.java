package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.adoption.Foreign;
import dev.holdfast.feature.forks.Forks;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Adopting a repository with very many keep-around refs, and the members of an object pool. */
class AdoptionBench {
    private static final int PINS = Integer.getInteger("pins", 1_000_000);
    private static final int MEMBERS = 20;

    /** The repository has the files format, and its packed keep-around refs point at a commit each. */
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
            Repo repo = adopt(node, "old.git");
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

    /** The disk that the members of a pool take. {@code -Dhistory=<Git directory>} uses a real history in place of a generated one. */
    @Test
    void membersOfAPool() throws IOException {
        try (Node node = Fixtures.node()) {
            String real = System.getProperty("history", "");
            Git pool =
                    real.isEmpty() ? Fixtures.project(2000) : Git.cloneOf(real, node.token(), "--bare", "--no-local");
            pool.run(
                    "branch", "only-in-the-pool", pool.run("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Secret"));
            pool.run("repack", "-adq", "--no-write-bitmap-index");
            int step = Integer.parseInt(pool.run("rev-list", "--count", "--first-parent", "HEAD")) / 2 / MEMBERS;

            measure("at the pool's tip", node, pool, 0, repo -> {});
            measure("spread over the last half of the history", node, pool, step, repo -> {});
            measure("spread so, each housekept before the next", node, pool, step, HousekeepingBench::housekeep);
        }
    }

    /** The members stand {@code step} commits apart, and are adopted in a shuffled order. */
    private static void measure(String where, Node node, Git original, int step, Consumer<Repo> afterEach)
            throws IOException {
        Git pool = Git.cloneOf(original.directory().toString(), node.token(), "--bare");
        List<Integer> behind = new ArrayList<>(
                IntStream.range(0, MEMBERS).map(i -> i * step).boxed().toList());
        Collections.shuffle(behind, new Random(1));
        List<Repo> members = new ArrayList<>();
        for (int commits : behind) {
            String path = UUID.randomUUID() + ".git";
            Files.move(
                    member(pool, commits, path).directory(),
                    node.dataDir().resolve("repositories").resolve(path));
            Repo member = adopt(node, path);
            afterEach.accept(member);
            members.add(member);
        }
        double copy = Long.parseLong(pool.run("count-objects", "-v").replaceFirst("(?s).*size-pack: (\\d+).*", "$1"))
                * 1024
                / 1e6;
        String work = "on disk: %d members %s, against their pool, after ".formatted(MEMBERS, where);
        Figures.ratio(work + "adoption", "MB", Forks.bytesOnDisk(members) / 1e6, copy);
        members.forEach(HousekeepingBench::housekeep);
        Figures.ratio(work + "housekeeping of all", "MB", Forks.bytesOnDisk(members) / 1e6, copy);
    }

    /** A member with two commits of its own, and with the pool's tags that are no newer than the commit at which it stands. */
    private static Git member(Git pool, int behind, String name) throws IOException {
        Git member = Git.init(Node.ADMIN_TOKEN, "--bare");
        Files.writeString(
                member.directory().resolve("objects/info/alternates"),
                pool.directory().resolve("objects") + "\n");
        String tip = pool.run("rev-parse", "HEAD~" + behind);
        long time = Long.parseLong(pool.run("log", "-1", "--format=%ct", tip));
        String tags = pool.run("for-each-ref", "--format=%(creatordate:unix) %(refname) %(objectname)", "refs/tags")
                .lines()
                .map(line -> line.split(" ", 2))
                .filter(tag -> !tag[0].isEmpty() && Long.parseLong(tag[0]) <= time)
                .map(tag -> "create " + tag[1] + "\n")
                .collect(Collectors.joining());
        member.pipe(tags.getBytes(UTF_8), "update-ref", "--stdin");
        for (int i = 0; i < 2; i++) {
            tip = member.run("commit-tree", tip + "^{tree}", "-p", tip, "-m", "Change " + name);
        }
        member.run("update-ref", "refs/heads/main", tip);
        return member;
    }

    private static Repo adopt(Node node, String path) {
        Map<String, String> request = Map.of("node", node.name(), "replica_path", path, "relative_path", path);
        return Foreign.adopted(node, node.api().post("/repositories/adopt", request));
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
