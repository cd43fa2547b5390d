package dev.holdfast.disk.graph;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.harness.Git;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.lib.ObjectId;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class HistoryTest {
    private static final Optional<StoredGraph> NO_GRAPH = Optional.empty();
    private static final String NOW = "1600000000";

    private final Git git = Git.init("", "--bare");
    private final LocalGraphs graphs = new LocalGraphs(git);
    private final ObjectId emptyTree = tree();
    private final ObjectId blob = git.writeObject("blob", bytes("one"));
    private final ObjectId otherBlob = git.writeObject("blob", bytes("two"));
    private final List<ObjectId> made = new ArrayList<>();

    HistoryTest() throws IOException {}

    @AfterEach
    void close() {
        graphs.close();
    }

    @Test
    void everyDateIsExact() throws IOException {
        Stream.of(
                        "0",
                        "-1",
                        "2147483648",
                        "4294967296",
                        "17179869182",
                        "17179869183",
                        "17179869184",
                        "9".repeat(30),
                        "x")
                .forEach(date -> append(emptyTree, date));

        graphs.assertCommitsMatchGit(inEveryWay());
    }

    @Test
    void noFilterHidesAChange() throws IOException {
        String longName = "n".repeat(200);
        Stream.of(
                        tree(entry("100644", "a", blob)),
                        tree(entry("100755", "a", blob)),
                        tree(entry("120000", "a", blob)),
                        tree(entry("160000", "a", blob)),
                        tree(entry("160000", "a", otherBlob)),
                        tree(directory("a", tree(entry("100644", "b", blob)))),
                        tree(entry("100644", "a.b", blob), directory("a", emptyTree)),
                        tree(entry("100644", "a", blob), entry("100644", "a.b", blob)),
                        tree(directory("\u00ff\u00e9", tree(entry("100644", "caf\u00c3\u00a9", blob)))),
                        tree(
                                directory(longName, tree(entry("100644", longName, blob), entry("100644", "z", blob))),
                                entry("100644", "z", blob)),
                        files(511, blob),
                        files(512, otherBlob),
                        files(513, blob),
                        emptyTree,
                        nested(tree(entry("100644", "deep", blob)), 20, "d"),
                        nested(tree(entry("100644", "deep", otherBlob)), 20, "d"))
                .forEach(tree -> append(tree, NOW));

        graphs.assertFiltersHideNoChange(inEveryWay());
    }

    @Test
    void filtersRuleOutMostOtherPaths() throws IOException {
        append(files(40, blob), NOW);
        append(files(50, blob), NOW);

        for (History history : inEveryWay()) {
            int hits = 0;
            for (int file = 0; file < 1000; file++) {
                hits += history.mayChange(history.commit(tip()), bytes("other" + file)) ? 1 : 0;
            }
            assertThat(hits).isLessThan(100);
        }
    }

    @Test
    void stockGitFindsAPathThatIsNotAsciiThroughTheGraph() throws IOException {
        append(emptyTree, NOW);
        append(tree(entry("100644", "caf\u00c3\u00a9", blob)), "4294967296");
        git.run("update-ref", "refs/heads/main", tip().name());

        Files.write(graphFile(), GraphWriter.write(graphs.reader, tip(), NO_GRAPH));

        git.run("commit-graph", "verify");
        assertThat(git.octets("rev-list", "main", "--", "caf\u00c3\u00a9")).isEqualTo(tip().name() + "\n");
    }

    @Test
    void aGraphThatStockGitWroteIsNotUsed() throws IOException {
        git.commits("main", 2);
        git.run("commit-graph", "write", "--reachable", "--changed-paths");

        assertThat(StoredGraph.parse(Files.readAllBytes(graphFile()))).isEmpty();
    }

    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void treesThatRepeatEachOtherOrNestDeeplyTakeLittleWork() throws IOException {
        append(nested(emptyTree, 60, "a", "b"), NOW);
        append(nested(files(1, blob), 60, "a", "b"), NOW);
        append(nested(files(1, blob), 600, "a"), NOW);

        for (History history : List.of(graphs.open(NO_GRAPH), graphs.open(graphs.graph(tip(), NO_GRAPH)))) {
            for (ObjectId commit : made) {
                assertThat(history.mayChange(history.commit(commit), bytes("a/a/a")))
                        .isTrue();
            }
        }
        assertThat(graphs.objectsRead).isLessThan(10_000);
    }

    @Test
    void mergeBasesOfEqualOrSkewedDatesComeInTheOrderOfGit() throws IOException {
        Random random = new Random(1);
        for (int count = 0; count < 80; count++) {
            commit(
                    emptyTree,
                    Integer.toString(100 + random.nextInt(5) / 3),
                    Stream.generate(() -> recent(random, 10))
                            .limit(count < 3 ? 0 : 1 + random.nextInt(3))
                            .distinct()
                            .toList());
        }
        List<History> histories = inEveryWay();

        for (int pair = 0; pair < 60; pair++) {
            int first = random.nextInt(made.size() - 4);
            graphs.assertMergeBasesMatchGit(histories, made.get(first + random.nextInt(5)), made.get(first + 2));
        }
    }

    @Test
    void aMergeBaseNearTheTipIsFoundWithoutWalkingAnOldBranchThatWasMerged() throws IOException {
        List<ObjectId> line = line(2000);
        ObjectId base = line.get(line.size() - 1);
        ObjectId merge = commit(emptyTree, NOW, List.of(base, commit(emptyTree, NOW, List.of(line.get(0)))));
        History history = graphs.open(graphs.graph(merge, NO_GRAPH));

        assertThat(MergeBases.of(history, history.commit(merge), history.commit(base)))
                .containsExactly(history.commit(base));
        assertThat(history.commit(line.get(1000))).as("commits met before").isLessThan(10);
    }

    @Test
    void aSecondReadOfADeepHistoryOutsideTheGraphOpensNoObjectUntilOtherWorkNeedsTheMemory() throws IOException {
        List<ObjectId> line = line(10_000);
        ObjectId tip = line.get(line.size() - 1);
        CommitCache.Section section = graphs.cache.newSection();
        assertThat(objectsReadForTip(tip, section)).isGreaterThan(line.size());

        assertThat(objectsReadForTip(tip, section)).isZero();
        assertThat(graphs.budget.claimed()).isGreaterThan(1 << 20);

        try (MemoryClaim other = graphs.budget.claim()) {
            other.take(graphs.budget.capacity());
        }
        assertThat(graphs.budget.claimed()).isZero();
        assertThat(objectsReadForTip(tip, section)).isGreaterThan(line.size());
    }

    @Test
    void aLongWalkThroughTheGraphEndsAtTheLimitAndWithTheMemory() throws IOException {
        List<ObjectId> line = line(2000);
        ObjectId tip = line.get(line.size() - 1);
        Optional<StoredGraph> graph = graphs.graph(tip, NO_GRAPH);
        AtomicInteger checks = new AtomicInteger();
        History limited = new History(graphs.reader, graph, graphs.cache.newSection(), graphs.budget.claim(), () -> {
            if (checks.incrementAndGet() > 2) {
                throw new CancellationException();
            }
        });
        History starved = new History(
                graphs.reader, graph, graphs.cache.newSection(), new MemoryBudget(64 << 10).claim(), () -> {});

        assertThatThrownBy(() -> MergeBases.of(limited, limited.commit(tip), limited.commit(line.get(0))))
                .isInstanceOf(CancellationException.class);
        assertThatThrownBy(() -> MergeBases.of(starved, starved.commit(tip), starved.commit(line.get(0))))
                .isInstanceOf(Problem.class)
                .hasMessageContaining("needs more memory");
    }

    private int objectsReadForTip(ObjectId tip, CommitCache.Section section) throws IOException {
        graphs.objectsRead = 0;
        try (MemoryClaim memory = graphs.budget.claim()) {
            History history = new History(graphs.reader, NO_GRAPH, section, memory, () -> {});
            assertThat(history.level(history.commit(tip))).isEqualTo(10_000);
            assertThat(history.mayChange(history.commit(tip), bytes("a"))).isFalse();
        }
        return graphs.objectsRead;
    }

    private List<History> inEveryWay() throws IOException {
        git.run("update-ref", "refs/heads/main", tip().name());
        return graphs.inEveryWay(made.get(made.size() / 2), tip());
    }

    private Path graphFile() throws IOException {
        return Files.createDirectories(git.directory().resolve("objects/info")).resolve("commit-graph");
    }

    private List<ObjectId> line(int commits) {
        return git.commits("line", commits).stream().map(ObjectId::fromString).toList();
    }

    private ObjectId tip() {
        return made.get(made.size() - 1);
    }

    private ObjectId recent(Random random, int among) {
        return made.get(made.size() - 1 - random.nextInt(Math.min(among, made.size())));
    }

    private void append(ObjectId tree, String date) {
        commit(tree, date, made.isEmpty() ? List.of() : List.of(tip()));
    }

    private ObjectId commit(ObjectId tree, String date, List<ObjectId> parents) {
        String text = "tree " + tree.name() + "\n"
                + parents.stream().map(id -> "parent " + id.name() + "\n").collect(Collectors.joining())
                + "author A <a@example.invalid> 1 +0000\ncommitter C <c@example.invalid> " + date + " +0000\n\n"
                + made.size() + "\n";
        made.add(git.writeObject("commit", bytes(text)));
        return tip();
    }

    /** Each level has the level below under every one of the names. */
    private ObjectId nested(ObjectId bottom, int depth, String... names) {
        return depth == 0
                ? bottom
                : nested(
                        tree(Stream.of(names)
                                .map(name -> directory(name, bottom))
                                .toArray(String[]::new)),
                        depth - 1,
                        names);
    }

    private ObjectId files(int count, ObjectId content) {
        return tree(IntStream.range(0, count)
                .mapToObj(file -> entry("100644", "f%04d".formatted(file), content))
                .toArray(String[]::new));
    }

    private ObjectId tree(String... entries) {
        return git.writeObject("tree", bytes(String.join("", entries)));
    }

    private static String directory(String name, ObjectId tree) {
        return entry("40000", name, tree);
    }

    private static String entry(String mode, String name, ObjectId id) {
        return mode + " " + name + "\0" + new String(HexFormat.of().parseHex(id.name()), ISO_8859_1);
    }

    private static byte[] bytes(String octets) {
        return octets.getBytes(ISO_8859_1);
    }
}
