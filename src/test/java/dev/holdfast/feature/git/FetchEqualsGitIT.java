package dev.holdfast.feature.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Seeded sequences of clones and fetches leave a client as they do with stock Git. {@code -Dfetch.seeds} sets how many histories
 * are tried, and {@code -Dfetch.seed} the first. {@code -Dfetch.repository} names a real history, whose branch is {@code main}.
 */
@Tag("slow")
class FetchEqualsGitIT {
    private static final String REAL = System.getProperty("fetch.repository");
    /** The seed of a history in 2020 whose clocks are right. */
    private static final long ORDINARY_HISTORY = 6145;

    private static final int CLONES = 3;
    private static final int FETCHES = 4;
    private static final List<String> FILTERS = List.of(
            "blob:none",
            "blob:limit=200",
            "blob:limit=1k",
            "tree:0",
            "tree:1",
            "tree:2",
            "tree:3",
            "object:type=commit",
            "object:type=tree",
            "object:type=blob",
            "object:type=tag",
            "sparse:oid=main:.gitignore",
            "sparse:oid=HEAD^0:.gitignore");
    private static final int GIT_MINOR_VERSION =
            Integer.parseInt(Git.empty("").run("version").split("\\.", -1)[1]);

    private static final AtomicInteger commands = new AtomicInteger();
    private static final AtomicInteger succeeded = new AtomicInteger();

    private final List<String> story = new ArrayList<>();
    private final Repo repo =
            Repo.create(Node.shared(), Map.of("relative_path", UUID.randomUUID().toString(), "default_branch", "main"));
    private Random random;
    private Git source;
    private RandomHistory history;

    static LongStream seeds() {
        long first = Long.getLong("fetch.seed", 1);
        return LongStream.range(first, first + Long.getLong("fetch.seeds", 5));
    }

    @AfterAll
    static void mostCommandsSucceeded() {
        System.out.printf("%s clones and fetches were compared, and %s of them succeeded.%n", commands, succeeded);
        assertThat(succeeded.get()).isGreaterThan(commands.get() / 2);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void aClientEndsAsItDoesWithGit(long seed) {
        story.add("seed " + seed);
        random = new Random(new SplittableRandom(seed).nextLong());
        fill();
        try (StockGitServer stock = new StockGitServer(source)) {
            for (int clone = 0; clone < CLONES; clone++) {
                TwinClones twins = new TwinClones(source, repo.url(), stock.url(), story);
                if (count(twins.cloneWith(protocol(), cloneOptions()))) {
                    for (int fetch = 0; fetch < FETCHES && !twins.parted(); fetch++) {
                        perhapsGrow();
                        count(twins.fetchWith(protocol(), fetchOptions(twins)));
                    }
                    twins.checkAlike();
                }
                if (clone == 0) {
                    story.add("housekeeping writes a base and bitmaps");
                    repo.prune(3600);
                }
            }
        }
    }

    /** What no choice of seeds may miss. */
    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void staleBranchesMergesAndEachFilterAreAsWithGit(int protocol) {
        random = new Random(ORDINARY_HISTORY);
        generate(100);
        try (StockGitServer stock = new StockGitServer(source)) {
            String recent = source.run("log", "-1", "--format=@%ct +0000", "main~2");
            cloned(stock, protocol, List.of("--shallow-since=" + recent, "--no-single-branch"))
                    .checkAlike();

            TwinClones shallow = cloned(stock, protocol, List.of("--depth=4"));
            assertThat(shallow.shallow()).hasSizeGreaterThan(1);
            if (GIT_MINOR_VERSION < 54) {
                assertThat(shallow.fetchWith(protocol, List.of("--deepen=6"))).isTrue();
            }

            FILTERS.forEach(filter -> cloned(stock, protocol, List.of("--filter=" + filter, "--no-tags")));
            cloned(stock, protocol, List.of("--filter=tree:3", "--filter=blob:limit=200", "--no-tags"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"tree:1", "tree:2"})
    void aTagOfACommitsTreeBringsNoDeeperObjectsThanWithGit(String filter) {
        random = new Random(ORDINARY_HISTORY);
        generate(30);
        source.run("tag", "of-a-tree", "main^{tree}");
        grow(0);
        try (StockGitServer stock = new StockGitServer(source)) {
            cloned(stock, 2, List.of("--filter=" + filter)).checkAlike();
        }
    }

    private TwinClones cloned(StockGitServer stock, int protocol, List<String> options) {
        TwinClones twins = new TwinClones(source, repo.url(), stock.url(), story);
        assertThat(count(twins.cloneWith(protocol, options))).as("%s", twins).isTrue();
        return twins;
    }

    private void generate(int changes) {
        source = Git.init(Node.ADMIN_TOKEN, "--bare");
        history = new RandomHistory(source, random);
        grow(changes);
    }

    private void fill() {
        if (REAL == null) {
            generate(20 + random.nextInt(80));
        } else {
            source = Git.cloneOf(REAL, Node.ADMIN_TOKEN, "--bare", "--no-hardlinks");
            source.run("push", "--quiet", "--mirror", repo.url());
            source.run("repack", "-adfq", "--window=0");
        }
    }

    private void perhapsGrow() {
        if (history != null && random.nextInt(3) == 0) {
            grow(1 + random.nextInt(15));
        }
    }

    private void grow(int changes) {
        story.add(changes + " changes are pushed");
        history.grow(changes);
        source.run("push", "--quiet", "--mirror", repo.url());
    }

    private List<String> cloneOptions() {
        List<String> options = new ArrayList<>(random.nextInt(3) == 0 ? List.of() : boundary());
        options.add(random.nextBoolean() ? "--single-branch" : "--no-single-branch");
        if (random.nextInt(5) == 0) {
            options.add("--no-tags");
        }
        if (random.nextInt(4) == 0) {
            options.add("--branch=" + ref("refs/heads"));
        }
        for (int filters = pick(List.of(0, 0, 0, 1, 1, 2)); filters > 0; filters--) {
            String filter = "--filter=" + pick(FILTERS);
            // Under two sparse filters, Git sends no tree at all.
            if (!filter.contains("sparse") || options.stream().noneMatch(option -> option.contains("sparse"))) {
                options.add(filter);
            }
        }
        return options;
    }

    private List<String> fetchOptions(TwinClones twins) {
        List<String> options = new ArrayList<>(
                switch (random.nextInt(10)) {
                    case 0, 1, 2 -> List.<String>of();
                    case 3, 4, 5 ->
                        List.of((gitDeepensEach(twins.shallow()) ? "--deepen=" : "--depth=") + (1 + random.nextInt(6)));
                    case 6 -> List.of("--unshallow");
                    default -> boundary();
                });
        switch (random.nextInt(8)) {
            case 0 -> options.add("--tags");
            case 1 -> options.addAll(List.of("origin", ref("refs/heads") + ":refs/other/branch"));
            case 2 -> options.addAll(List.of("origin", commit("%H") + ":refs/other/commit"));
            default -> {}
        }
        return options;
    }

    /**
     * Whether this Git will move each boundary, as its manual says. From 2.54 on it counts from the nearest one only. Before, it
     * leaves out a boundary that wrong clocks make it take for unreachable.
     */
    private boolean gitDeepensEach(List<String> shallow) {
        String tips = shallow.stream().map(sha -> sha + "\n").collect(Collectors.joining());
        String dropped = source.pipe(tips.getBytes(UTF_8), "rev-list", "--stdin", "--not", "--all");
        return GIT_MINOR_VERSION < 54
                && (dropped.isEmpty() || source.run("rev-list", "--all").lines().noneMatch(dropped::contains));
    }

    private List<String> boundary() {
        return switch (random.nextInt(8)) {
            case 0, 1 -> List.of(since());
            case 2 -> List.of(exclude());
            case 3 -> List.of(exclude(), random.nextBoolean() ? since() : exclude());
            default -> List.of("--depth=" + (1 + random.nextInt(8)));
        };
    }

    /** Before 2.44, Git's server takes this date for an {@code int}. */
    private String since() {
        String date = commit("%ct");
        long seconds = date.matches("\\d{1,10}") ? Long.parseLong(date) + random.nextInt(2) : 1;
        return "--shallow-since=@" + (GIT_MINOR_VERSION < 44 ? Math.min(seconds, Integer.MAX_VALUE) : seconds)
                + " +0000";
    }

    private String exclude() {
        return "--shallow-exclude=" + ref("refs");
    }

    private String ref(String below) {
        return pick(source.run("for-each-ref", "--format=%(refname:short)", below)
                .lines()
                .toList());
    }

    private String commit(String format) {
        return pick(
                source.run("log", "--branches", "--format=" + format).lines().toList());
    }

    private int protocol() {
        return random.nextBoolean() ? 0 : 2;
    }

    private static boolean count(boolean success) {
        commands.incrementAndGet();
        succeeded.addAndGet(success ? 1 : 0);
        return success;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
