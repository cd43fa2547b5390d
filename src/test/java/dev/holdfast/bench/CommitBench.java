package dev.holdfast.bench;

import static dev.holdfast.feature.authoring.Author.put;
import static dev.holdfast.feature.authoring.Author.request;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.feature.authoring.Author;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Unchecked;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * Commits and merges through the API on one node, against Git's plumbing. Both sides sync their objects and refs. The merges need a real
 * history: {@code -Dhistory=<Git directory>}. {@code -Dpercent=<n>} does only that share of the work.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class CommitBench {
    private static final int TURNS = 5;
    private static final int CLIENTS = 16;

    private static Node node;

    @BeforeAll
    static void warmUp() {
        node = Fixtures.tuned(Node.on(Stores.withIsolatedRedis())).start();
        Git small = smallProject();
        long[] ids = copies(small, CLIENTS);
        var unused = List.of(commits(new long[] {ids[0]}, share(6000)), commits(ids, share(4000)));
    }

    @AfterAll
    static void stop() {
        node.close();
        node.stores().close();
    }

    @Test
    @Order(1)
    void oneBranch() {
        compare("commits, 16 clients, one branch", 1, share(3000));
    }

    @Test
    @Order(2)
    void aThousandRepositories() {
        compare("commits, 16 clients, 1,000 repositories", share(1000), share(2000));
    }

    @Test
    @Order(3)
    void tenThousandCommitsAndThenHousekeeping() {
        Git project = Fixtures.project(100);
        Repo repo = new Repo(node, copies(project, 1)[0]);
        repo.prune(0);
        List<String> paths =
                project.run("ls-tree", "-r", "--name-only", "main").lines().toList();
        Map<String, String> reads = Map.of(
                "a file", "/commits/main/files/" + paths.get(0),
                "a directory", "/commits/main/files/module0",
                "20 commits of the log", "/commits?limit=20");
        reads.values().forEach(read -> readMillis(repo, read, share(5000)));
        Map<String, List<Double>> millis =
                reads.keySet().stream().collect(Collectors.toMap(name -> name, name -> new ArrayList<>()));
        Runnable measure = () -> reads.forEach((name, read) -> millis.get(name).add(readMillis(repo, read, 200)));

        Clock.settle();
        measure.run();
        for (int stage = 0; stage < 10; stage++) {
            Load.run(node, CLIENTS, share(1000), (wire, i) -> editOneLine(wire, repo, paths));
            measure.run();
        }
        millis.forEach((name, stages) -> Figures.ratio(
                "reading " + name + ": the slowest after each 1,000 of 10,000 commits, against before",
                "ms",
                Collections.max(stages.subList(1, stages.size())),
                stages.get(0)));

        repo.prune(0);
        Git theirs = Git.cloneOf(repo.url(), node.token(), "--bare");
        // Git would otherwise keep Holdfast's deltas, and it would have none to keep after its own plumbing.
        theirs.run("repack", "-adfq");
        theirs.run("gc", "--quiet");
        Figures.ratio(
                "on disk after 10,000 commits and housekeeping",
                "MB",
                HousekeepingBench.megabytes(repo.directory()),
                HousekeepingBench.megabytes(theirs.directory()));
    }

    @Test
    @Order(4)
    @EnabledIfSystemProperty(named = "history", matches = ".+")
    void mergesOfARealHistory() {
        int perTurn = share(40);
        int warmUp = share(1500);
        Git git = Git.cloneOf(System.getProperty("history"), node.token(), "--bare");
        git.run("commit-graph", "write", "--reachable");
        List<RealMerge> merges = cleanMerges(git, warmUp + TURNS * perTurn);
        git.pipe(
                merges.stream()
                        .map(merge -> "create refs/heads/" + merge.branch() + " " + merge.ours() + "\n")
                        .collect(Collectors.joining())
                        .getBytes(UTF_8),
                "update-ref",
                "--stdin");
        Repo repo = Repo.withDefaultBranch(node, "main");
        git.run("push", "--quiet", repo.url(), "HEAD:refs/heads/main", "refs/heads/into/*:refs/heads/into/*");
        repo.prune(86_400);

        var unused = mergeMillis(repo, merges.subList(0, warmUp));
        IntFunction<List<RealMerge>> ofTurn =
                turn -> merges.subList(warmUp + turn * perTurn, warmUp + (turn + 1) * perTurn);
        Figures.ratio(
                "a merge of a real history",
                "ms",
                Turns.take(
                        TURNS,
                        turn -> mergeMillis(repo, ofTurn.apply(turn)),
                        turn -> plumbingMergeMillis(git, ofTurn.apply(turn))));
    }

    /** @param tree what {@code git merge-tree} gives */
    private record RealMerge(String branch, String ours, String theirs, String tree) {}

    private static List<RealMerge> cleanMerges(Git git, int count) {
        List<RealMerge> merges = new ArrayList<>();
        for (String line : git.run(
                        "rev-list",
                        "--parents",
                        "--min-parents=2",
                        "--max-parents=2",
                        "--max-count=" + 2 * count,
                        "HEAD")
                .lines()
                .toList()) {
            String[] shas = line.split(" ", -1);
            if (merges.size() < count) {
                // Both sides mostly have the merged trees already, and neither stores them again.
                Git.Result merged = git.attempt(
                        "-c", "merge.directoryRenames=false", "merge-tree", "--write-tree", shas[1], shas[2]);
                if (merged.succeeded()) {
                    merges.add(new RealMerge(
                            "into/" + shas[0], shas[1], shas[2], merged.out().strip()));
                }
            }
        }
        assertThat(merges).hasSize(count);
        return merges;
    }

    private static double mergeMillis(Repo repo, List<RealMerge> merges) {
        Load load = Load.run(node, 1, merges.size(), (wire, i) -> {
            RealMerge merge = merges.get(i);
            Map<String, ?> body = Map.of(
                    "target",
                    merge.branch(),
                    "source",
                    merge.theirs(),
                    "method",
                    "merge",
                    "message",
                    "Merge",
                    "author",
                    Author.ADA);
            JsonNode made =
                    wire.call("POST", repo.path("/merges"), body).expect(200).json();
            assertThat(made.get("tree").asText()).isEqualTo(merge.tree());
        });
        return 1000 / load.perSecond();
    }

    private static double plumbingMergeMillis(Git git, List<RealMerge> merges) {
        writeLines(
                git,
                merges.stream()
                        .map(merge -> merge.branch() + " " + merge.ours() + " " + merge.theirs())
                        .toList());
        Shell run = Shell.run(git.directory(), """
                git="git -c core.fsync=objects,reference -c merge.directoryRenames=false -c user.name=Ada -c user.email=ada@example.invalid"
                while read -r branch ours theirs; do
                    tree=$($git merge-tree --write-tree $ours $theirs)
                    $git update-ref refs/heads/$branch $($git commit-tree -p $ours -p $theirs -m Merge $tree) $ours
                done < work""");
        return 1000 * run.seconds() / merges.size();
    }

    private static void compare(String work, int repositories, int perTurn) {
        Git project = smallProject();
        long[] ids = copies(project, repositories);
        Git theirs = Git.empty(node.token());
        Shell.run(
                theirs.directory(),
                "for i in $(seq 0 $(($2 - 1))); do cp -r \"$1\" $i; done; sync",
                project.directory(),
                repositories);
        var unused = commits(ids, perTurn);
        List<Load> loads = new ArrayList<>();
        double[] cpuSeconds = {0};
        Turns<Double> rates = Turns.take(
                TURNS,
                turn -> {
                    double before = Clock.machineCpuSeconds();
                    loads.add(commits(ids, perTurn));
                    Clock.settle();
                    cpuSeconds[0] += Clock.machineCpuSeconds() - before;
                    return loads.get(turn).perSecond();
                },
                turn -> plumbingCommits(theirs, repositories, turn));
        Load all = Load.together(loads);
        Figures.ratio(work, "/s", rates);
        Figures.value(work + ": p99 of all turns", "ms", all.millis(0.99));
        Figures.value(
                work + ": processor time of one, with the stores and compaction",
                "ms",
                1000 * cpuSeconds[0] / all.calls());
    }

    /** Each commit replaces one file of a {@link #smallProject}. */
    private static Load commits(long[] ids, int count) {
        return Load.run(node, CLIENTS, count, (wire, i) -> {
            Map<String, ?> commit = request(put(smallPath(i), UUID.randomUUID() + "\n"));
            wire.call(
                            "POST",
                            "/repositories/" + ids[i % ids.length] + "/commits",
                            Author.with(commit, "branch", "main"))
                    .expect(201);
        });
    }

    /** The clients of one branch wait for a lock, which is much quicker than trying again after a lost compare-and-set. */
    private static double plumbingCommits(Git parent, int repositories, int turn) {
        int count = CLIENTS * share(20);
        writeLines(
                parent,
                IntStream.range(turn * count, (turn + 1) * count)
                        .mapToObj(i -> i % repositories + ":" + smallPath(i))
                        .toList());
        Shell run = Shell.run(parent.directory(), """
                xargs -P "$1" -n "$2" bash -ec '
                git="git -c core.fsync=objects,reference -c user.name=Ada -c user.email=ada@example.invalid"
                export GIT_INDEX_FILE=$PWD/index-$$
                for item; do
                    export GIT_DIR=${item%:*}
                    blob=$($git hash-object -w --stdin <<< "$$ $RANDOM $item")
                    exec 9> $GIT_DIR/turn
                    flock 9
                    tip=$($git rev-parse refs/heads/main)
                    $git read-tree $tip
                    $git update-index --add --cacheinfo 100644,$blob,${item#*:}
                    commit=$($git commit-tree -p $tip -m Change $($git write-tree))
                    $git update-ref refs/heads/main $commit $tip
                    exec 9>&-
                done' client < work""", CLIENTS, count / CLIENTS);
        return count / run.seconds();
    }

    private static void editOneLine(Wire wire, Repo repo, List<String> paths) throws IOException {
        Random random = new Random();
        String path = paths.get(random.nextInt(paths.size()));
        String[] lines = wire.call("GET", repo.path("/commits/main/files/" + path), null)
                .expect(200)
                .text()
                .split("\n", -1);
        lines[random.nextInt(lines.length - 1)] =
                "    total += compute(\"" + Long.toHexString(random.nextLong()) + "\");";
        wire.call("POST", repo.path("/commits"), request(put(path, String.join("\n", lines))))
                .expect(201);
    }

    private static double readMillis(Repo repo, String read, int count) {
        return Load.run(
                        node,
                        1,
                        count,
                        (wire, i) -> wire.call("GET", repo.path(read), null).expect(200))
                .millis(0.5);
    }

    /** One commit on {@code main}, with 100 files in 10 directories. */
    private static Git smallProject() {
        String files = IntStream.range(0, 100)
                .mapToObj(i -> "M 644 inline " + smallPath(i) + "\ndata <<END\nFile " + i + "\nEND\n")
                .collect(Collectors.joining());
        Git git = Git.init(node.token(), "--bare");
        String commit = "commit refs/heads/main\ncommitter Test <test@example.invalid> 1600000000 +0000\ndata 0\n";
        git.pipe((commit + files).getBytes(UTF_8), "fast-import", "--quiet");
        return git;
    }

    private static String smallPath(int number) {
        return "dir" + number % 10 + "/file" + number / 10 % 10;
    }

    /** New repositories that have the project's {@code main}. */
    private static long[] copies(Git project, int count) {
        Repo source = Repo.create(node);
        project.run("push", "--quiet", source.url(), "main");
        Map<String, String> main = Map.of("name", "refs/heads/main", "new_sha", project.run("rev-parse", "main"));
        long[] ids = new long[count];
        Load.run(node, 4, count, (wire, i) -> {
            ids[i] = wire.call("POST", "/repositories", Map.of("relative_path", "copies/" + source.id() + "/" + i))
                    .expect(201)
                    .json()
                    .get("id")
                    .asLong();
            wire.call(
                            "POST",
                            "/repositories/" + ids[i] + "/ref-transactions",
                            Map.of("updates", List.of(main), "from_repository_id", source.id()))
                    .expect(200);
        });
        return ids;
    }

    private static void writeLines(Git git, List<String> lines) {
        Unchecked.run(() -> Files.write(git.directory().resolve("work"), lines));
    }

    private static int share(int amount) {
        return Math.max(1, amount * Integer.getInteger("percent", 100) / 100);
    }
}
