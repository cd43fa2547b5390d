package dev.holdfast.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * The reads of a forge's pages, against the stock Git processes that a forge would run. It takes the default branch and the tags of {@code
 * -Dhistory=<Git directory>}. Git has a commit graph with changed-path filters. Every read is measured twice: after housekeeping, and after
 * a push of the history's last 1,000 commits, which neither side has in its commit graph. {@code -Dreads=<regex>} picks some of the reads.
 */
@EnabledIfSystemProperty(named = "history", matches = ".+")
class ReadBench {
    private static final int TURNS = 5;
    private static final int RECENT_COMMITS = 1000;
    private static final int BRANCHES = 100;
    private static final int FILES = 10;
    private static final double WARM_UP_SECONDS = 8;
    private static final double TURN_SECONDS = 0.5;

    private final Git project = Git.cloneOf(System.getProperty("history"), Node.ADMIN_TOKEN, "--bare");
    private final Random random = new Random(1);

    /**
     * One read on both sides.
     *
     * @param requests they are made one after the other
     * @param allPages whether each request is followed to its last page
     * @param git a shell script that does the same
     */
    private record Read(String name, List<String> requests, boolean allPages, String git) {}

    @Test
    void againstStockGit() throws IOException {
        String latest = project.run("rev-parse", "HEAD");
        String housekept = lines("rev-list", "--first-parent", latest).stream()
                .filter(commit ->
                        Integer.parseInt(project.run("rev-list", "--count", commit + ".." + latest)) >= RECENT_COMMITS)
                .findFirst()
                .orElseThrow();
        project.run("update-ref", "HEAD", housekept);
        addBranches();
        Files.deleteIfExists(project.directory().resolve("objects/info/commit-graph"));
        project.pipe(
                project.run("rev-parse", "HEAD", "--branches=topic").getBytes(UTF_8),
                "commit-graph",
                "write",
                "--stdin-commits",
                "--changed-paths");
        List<Read> reads = reads().stream()
                .filter(read -> read.name().matches(System.getProperty("reads", ".*")))
                .toList();

        try (Node node = Fixtures.node();
                Wire wire = new Wire(node)) {
            Repo repo = Repo.withDefaultBranch(node, "main");
            project.run("push", "--quiet", repo.url(), "HEAD:refs/heads/main", "refs/heads/topic/*:refs/heads/topic/*");
            repo.prune(86_400);
            reads.forEach(read -> warmUp(wire, repo, read));
            reads.forEach(read -> compare(wire, repo, read, ""));
            comparePages(wire, repo, "");
            comparePages(wire, repo, "&path=" + System.getProperty("busyFile", "Makefile"));

            project.run("update-ref", "HEAD", latest);
            project.run("push", "--quiet", repo.url(), "HEAD:refs/heads/main");
            for (Read read : reads) {
                Clock.settle();
                Figures.ratio(
                        read.name() + ", first after the push", "ms", holdfast(wire, repo, read, 1), git(read, 1));
                compare(wire, repo, read, ", with 1,000 recent commits");
            }
        }
    }

    /** Each branch has one commit of its own, on one of the last 1,000 commits of the default branch's own line. */
    private void addBranches() {
        List<String> line = lines("rev-list", "--first-parent", "--max-count=1000", "HEAD");
        for (int branch = 0; branch < BRANCHES; branch++) {
            String base = line.get(random.nextInt(line.size()));
            project.run(
                    "branch",
                    "topic/" + branch,
                    project.run("commit-tree", "-p", base, "-m", "Topic " + branch, base + "^{tree}"));
        }
    }

    private List<Read> reads() {
        List<String> releases = lines(
                        "for-each-ref",
                        "--merged=HEAD",
                        "--sort=-version:refname",
                        "--format=%(refname)",
                        "refs/tags/*.0")
                .stream()
                .limit(2)
                .map(tag -> project.run("rev-parse", tag + "^{commit}"))
                .toList();
        String newer = releases.get(0);
        String older = releases.get(1);
        List<String> topics =
                IntStream.range(0, 10).mapToObj(branch -> "topic/" + branch).toList();
        List<String> files = seededFiles();
        return List.of(
                new Read("a page of log", List.of("/commits?limit=50"), false, "git log --format=raw -50"),
                each(
                        "a page of log for one path",
                        files,
                        "/commits?limit=50&path=%s",
                        false,
                        "git log --format=raw -50 -- '%s'"),
                each(
                        "ahead and behind",
                        topics,
                        "/compare?stats=false&base=HEAD&head=%s",
                        false,
                        "git rev-list --left-right --count HEAD...%s"),
                each("merge base", topics, "/compare?stats=false&base=HEAD&head=%s", false, "git merge-base HEAD %s"),
                new Read(
                        "100 branches with ahead and behind",
                        List.of("/branches?prefix=topic/&compare_to=HEAD"),
                        true,
                        "for branch in $(git for-each-ref --format='%(refname)' refs/heads/topic); do git rev-list --left-right --count HEAD...$branch; done"),
                new Read(
                        "the root directory with last commits",
                        List.of("/commits/HEAD/files?last_commit=true&limit=1000"),
                        true,
                        "git ls-tree --name-only HEAD | while read -r entry; do git log --format=raw -1 -- \"$entry\"; done"),
                new Read(
                        "changes between two releases",
                        List.of("/changes?limit=1000&from=" + older + "&to=" + newer),
                        true,
                        "git diff --numstat " + older + " " + newer),
                each("blame", files, "/blame?path=%s", true, "git blame --porcelain HEAD -- '%s'"),
                new Read(
                        "search for a word",
                        List.of("/search?limit=1000&q=quarantine"),
                        true,
                        "git grep -n -I -F quarantine HEAD"),
                new Read(
                        "search for a pattern",
                        List.of("/search?limit=1000&regex=true&q=" + URLEncoder.encode("quarantined? [a-z]+", UTF_8)),
                        true,
                        "git grep -n -I -E 'quarantined? [a-z]+' HEAD"),
                new Read("archive", List.of("/archive"), false, "git archive --format=tar.gz HEAD"));
    }

    /** Files that the last 2,000 commits changed, so a file that changes often is picked more often. {@code -Dfiles} names others. */
    private List<String> seededFiles() {
        if (System.getProperty("files") != null) {
            return List.of(System.getProperty("files").split(",", -1));
        }
        List<String> changed = new ArrayList<>(lines("log", "--format=", "--name-only", "--max-count=2000"));
        changed.retainAll(Set.copyOf(lines("ls-tree", "-r", "--name-only", "HEAD")));
        Collections.shuffle(changed, random);
        return changed.stream().distinct().limit(FILES).toList();
    }

    private static Read each(String name, List<String> subjects, String request, boolean allPages, String git) {
        return new Read(
                name,
                subjects.stream()
                        .map(subject -> request.formatted(URLEncoder.encode(subject, UTF_8)))
                        .toList(),
                allPages,
                subjects.stream().map(git::formatted).collect(Collectors.joining("; ")));
    }

    private static void warmUp(Wire wire, Repo repo, Read read) {
        for (double seconds = 0; seconds < WARM_UP_SECONDS; ) {
            seconds += read.requests().size() * holdfast(wire, repo, read, 1) / 1000;
        }
    }

    private void compare(Wire wire, Repo repo, Read read, String state) {
        int times = (int) Math.ceil(1000 * TURN_SECONDS / (read.requests().size() * git(read, 1)));
        Figures.ratio(
                read.name() + state,
                "ms",
                Turns.take(TURNS, turn -> holdfast(wire, repo, read, times), turn -> git(read, times)));
    }

    /** Page 100 of a log against its first page. */
    private static void comparePages(Wire wire, Repo repo, String filter) throws IOException {
        String first = repo.path("/commits?limit=20" + filter);
        String late = first;
        for (int page = 1; page < 100 && late != null; page++) {
            late = wire.call("GET", late, null).expect(200).next();
        }
        if (late != null) {
            Figures.ratio(
                    "page 100 of log" + filter + ", against page 1",
                    "ms",
                    Turns.onEach(
                            TURNS,
                            List.of(late, first),
                            (path, turn) -> Clock.seconds(() -> {
                                        for (int time = 0; time < 200; time++) {
                                            wire.call("GET", path, null).expect(200);
                                        }
                                    })
                                    * 1000
                                    / 200));
        }
    }

    /** The mean time of one request, with all its pages, in milliseconds. */
    private static double holdfast(Wire wire, Repo repo, Read read, int times) {
        double seconds = Clock.seconds(() -> {
            for (int time = 0; time < times; time++) {
                for (String request : read.requests()) {
                    for (String page = repo.path(request); page != null; ) {
                        Wire.Answer answer = wire.call("GET", page, null).expect(200);
                        if (!page.contains("cursor=")) {
                            assertThat(answer.text()).as(page).isNotEqualTo("[]");
                        }
                        page = read.allPages() ? answer.next() : null;
                    }
                }
            }
        });
        return 1000 * seconds / times / read.requests().size();
    }

    /** The script times itself, so that starting its shell does not count against Git. */
    private double git(Read read, int times) {
        String script =
                "start=$EPOCHREALTIME; for ((time = 0; time < $1; time++)); do { %s; } > /dev/null; done; echo $start $EPOCHREALTIME";
        String[] clock = Shell.run(project.directory(), script.formatted(read.git()), times)
                .output()
                .split("\\s", 3);
        return 1000
                * (Double.parseDouble(clock[1]) - Double.parseDouble(clock[0]))
                / times
                / read.requests().size();
    }

    private List<String> lines(String... arguments) {
        return project.run(arguments).lines().toList();
    }
}
