package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.forks.Forks;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/**
 * Forks on one node: their time against a clone of the same repository, and the disk that they take. {@code -Dhistory=<Git directory>}
 * uses a real history, with all its branches and tags, in place of a generated one.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ForkBench {
    private static final int FORKS = 50;
    private static final int CLONES = 3;
    private static final int MANY_REFS = 100_000;
    private static final int REFS_PER_WRITE = 1000;

    private static Node node;
    private static Git history;

    @BeforeAll
    static void warmUp() {
        node = Fixtures.node();
        String real = System.getProperty("history", "");
        history = real.isEmpty() ? Fixtures.project(20_000) : Git.cloneOf(real, node.token(), "--bare", "--shared");
        Repo small = housekept(Fixtures.project(100), "HEAD:refs/heads/main", "HEAD~50:refs/heads/side");
        Load.run(node, 2, 300, (wire, i) -> fork(wire, small));
    }

    @AfterAll
    static void stop() {
        node.close();
        node.stores().close();
    }

    @Test
    @Order(1)
    void aTenthOfTheHistory() {
        int commits = Integer.parseInt(history.run("rev-list", "--count", "--first-parent", "HEAD"));
        timeForks(housekept(history, "HEAD~" + commits * 9 / 10 + ":refs/heads/main"));
    }

    @Test
    @Order(2)
    void theWholeHistory() {
        String head = history.run("symbolic-ref", "--short", "HEAD");
        Repo parent = Repo.withDefaultBranch(node, head);
        history.run("push", "--quiet", parent.url(), "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*");
        HousekeepingBench.housekeep(parent);
        double before = megabytes(List.of(parent));

        List<Repo> network = new ArrayList<>(timeForks(parent));
        network.add(parent);
        Figures.ratio("on disk: added by 50 forks, against one copy", "MB", megabytes(network) - before, before);

        for (Repo repo : network) {
            String change = history.run("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Change " + repo.id());
            history.run("push", "--quiet", repo.url(), change + ":refs/heads/" + head);
        }
        network.forEach(HousekeepingBench::housekeep);
        Figures.ratio(
                "on disk: added after a push to each and housekeeping of all, against one copy",
                "MB",
                megabytes(network) - before,
                before);
    }

    @Test
    @Order(3)
    void manyRefs() {
        Repo parent = Repo.create(node);
        String tip = parent.pushCommits("main", 1).get(0);
        Load.run(node, 1, MANY_REFS / REFS_PER_WRITE, (wire, batch) -> {
            List<?> updates = IntStream.range(0, REFS_PER_WRITE)
                    .mapToObj(i -> Map.of("name", "refs/tags/" + batch + "/" + i, "new_sha", tip))
                    .toList();
            wire.call("POST", parent.path("/ref-transactions"), Map.of("updates", updates))
                    .expect(200);
        });
        List<Repo> forks = new ArrayList<>();
        Figures.value("a fork of 100,000 refs", "s", Clock.seconds(() -> forks.add(Forks.of(parent))));
        assertThat(forks.get(0).refs()).hasSize(MANY_REFS + 1);
    }

    /** The forks come first, so that no clone has loaded anything for them. */
    private static List<Repo> timeForks(Repo parent) {
        List<Repo> forks = new ArrayList<>();
        List<Double> millis = new ArrayList<>();
        Clock.settle();
        try (Wire wire = new Wire(node)) {
            while (forks.size() < FORKS) {
                millis.add(1000 * Clock.seconds(() -> forks.add(fork(wire, parent))));
            }
        }
        Clock.settle();
        double clone = 1000
                * Clock.median(
                        CLONES,
                        () -> Shell.run(
                                        Git.empty(node.token()).directory(),
                                        "git clone --quiet --bare \"$1\" .",
                                        parent.url())
                                .seconds());
        String of = " of %,d objects, against a clone"
                .formatted(Forks.stored(parent).size());
        share("the first fork" + of, millis.get(0), clone);
        share("the median fork" + of, Figures.median(millis), clone);
        assertThat(forks.get(FORKS - 1).refs()).isEqualTo(parent.refs());
        return forks;
    }

    private static void share(String work, double millis, double cloneMillis) {
        Figures.row(
                work,
                "%,.0f ms".formatted(millis),
                "%,.0f ms".formatted(cloneMillis),
                "%.2f%%".formatted(100 * millis / cloneMillis));
    }

    private static Repo fork(Wire wire, Repo parent) throws IOException {
        Wire.Answer made = wire.call("POST", parent.path("/forks"), Forks.body());
        return new Repo(node, made.expect(201).json().get("id").asLong());
    }

    private static Repo housekept(Git project, String... refspecs) {
        Repo repo = Repo.withDefaultBranch(node, "main");
        Stream.of(refspecs).forEach(refspec -> project.run("push", "--quiet", repo.url(), refspec));
        HousekeepingBench.housekeep(repo);
        return repo;
    }

    private static double megabytes(List<Repo> repos) {
        return Forks.bytesOnDisk(repos) / 1e6;
    }
}
