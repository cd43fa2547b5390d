package dev.holdfast.feature.housekeeping;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.util.FileUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Housekeeping writes a base, a rest and a waiting pack. Stock Git judges what each holds. */
class LayoutIT {
    private final Node node = Node.shared();
    private final Repo repo =
            Repo.create(node, Map.of("relative_path", "layout/" + UUID.randomUUID(), "default_branch", "main"));
    private final Git disk = Git.init(node.token(), "--bare");

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("seeds", 2));
    }

    @BeforeEach
    void lookAtTheReplicaThroughStockGit() throws IOException {
        Path objects = disk.directory().resolve("objects");
        FileUtils.delete(objects.toFile(), FileUtils.RECURSIVE);
        Files.createSymbolicLink(objects, repo.directory().resolve("objects"));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theBaseIsTheDefaultBranchAndTheRestIsAllElseThatIsRetained(int seed) {
        Random random = new Random(seed);
        RandomHistory history = new RandomHistory(random, 250);
        Git git = history.git.as(node.token());
        // Thin pushes that overlap, most of which end up unreachable.
        for (int commit = 0; commit < history.commits.size(); commit += 1 + random.nextInt(60)) {
            git.run("push", "--force", repo.url(), history.commits.get(commit) + ":refs/heads/topic");
        }
        List<String> chosen = history.any(3);
        String main = history.commits.get(150 + random.nextInt(50));
        git.run(
                "push",
                "--force",
                repo.url(),
                main + ":refs/heads/main",
                chosen.get(0) + ":refs/heads/topic",
                chosen.get(1) + ":refs/heads/pinned");
        history.tags.forEach(tag -> git.run("push", repo.url(), tag + ":refs/tags/" + tag.substring(0, 8)));
        repo.pin("review", chosen.get(1)).statusCode(200);
        repo.deleteBranch("pinned");
        Set<String> inBase = reachable(git, List.of(main));
        Set<String> inRest = reachable(
                git,
                Stream.concat(chosen.subList(0, 2).stream(), history.tags.stream())
                        .toList());
        inRest.removeAll(inBase);

        repo.prune(0);

        assertThat(packs("pack-")).hasSize(2);
        assertThat(objectsIn("pack-base-")).isEqualTo(inBase);
        assertThat(objectsIn("pack-rest-")).isEqualTo(inRest);
        assertThat(disk.attempt("rev-list", "--test-bitmap", main).err()).contains("OK!");
        disk.run("commit-graph", "verify");
        assertThat(disk.run("rev-list", main, "--", "d1/f1"))
                .as("the changed-path filters hide no commit")
                .isEqualTo(git.run("rev-list", main, "--", "d1/f1"));
        assertThat(repo.directory().resolve("objects/info/commit-graph"))
                .content(StandardCharsets.ISO_8859_1)
                .contains("BDAT");
        Git.cloneOf(repo.url(), node.token(), "--mirror").run("fsck", "--strict");
    }

    @Test
    void theBaseStaysWhileBranchesComeAndGoAndTheDefaultBranchGrowsLittle() {
        Git git = Git.init(node.token());
        List<String> main = git.commits("main", 400);
        git.run("push", repo.url(), main.get(299) + ":refs/heads/main");
        repo.prune(0);
        List<String> base = packs("pack-base-");

        String doomed = repo.pushCommits("doomed", 200).get(199);
        git.run("push", repo.url(), main.get(309) + ":refs/heads/main");
        repo.prune(0);
        assertThat(objectsIn("pack-rest-")).hasSize(210);
        repo.deleteBranch("doomed");
        repo.prune(0);
        assertThat(repo.canFetch(doomed)).isFalse();
        assertThat(packs("pack-base-")).isEqualTo(base);

        git.run("push", repo.url(), "main");
        repo.prune(0);
        assertThat(packs("pack-")).hasSize(1);
        assertThat(objectsIn("pack-base-")).containsAll(main);
    }

    @Test
    void theBaseIsWrittenAnewWhenTheDefaultBranchLeavesIt() {
        Git git = Git.init(node.token());
        List<String> main = git.commits("main", 100);
        git.run("push", repo.url(), "main");
        repo.prune(0);

        git.run("push", "--force", repo.url(), main.get(98) + ":refs/heads/main");
        repo.prune(0);

        assertThat(repo.canFetch(main.get(99))).isFalse();
        assertThat(objectsIn("pack-base-")).containsAll(main.subList(0, 99));
    }

    @Test
    @Tag("slow")
    void aChainOfDeltasThatPushesHaveMadeLongIsCut() {
        Git git = Git.init(node.token());
        StringBuilder text = new StringBuilder(HexFormat.of().formatHex(GitExchange.noise(10_000)));
        for (int push = 0; push < 120; push++) {
            String before = push == 0 ? "" : "\n^main~";
            String sha = git.commit("edit", "text", text.append(push).toString());
            assertThat(GitExchange.push(repo, "refs/heads/" + push, sha)
                            .send(GitExchange.pack(git, "main" + before, "--revs", "--thin"))
                            .answer())
                    .contains("ok refs/heads/");
        }
        git.run("push", repo.url(), "main");

        repo.prune(0);

        List<Integer> depths = entries("pack-base-")
                .filter(fields -> fields[1].equals("blob"))
                .map(fields -> fields.length > 5 ? Integer.parseInt(fields[5]) : 0)
                .toList();
        assertThat(depths).hasSize(120).allMatch(depth -> depth <= 100).containsOnlyOnce(0);
    }

    private List<String> packs(String prefix) {
        return GitExchange.files(repo).stream()
                .filter(file -> file.startsWith(prefix) && file.endsWith(".idx"))
                .toList();
    }

    private Set<String> objectsIn(String prefix) {
        return entries(prefix).map(fields -> fields[0]).collect(Collectors.toSet());
    }

    /** Git checks the pack's every object against its ID, and the index against the pack. */
    private Stream<String[]> entries(String prefix) {
        assertThat(packs(prefix)).hasSize(1);
        return disk.run(
                        "verify-pack",
                        "--verbose",
                        "objects/pack/" + packs(prefix).get(0))
                .lines()
                .filter(line -> line.matches("[0-9a-f]{40} .*"))
                .map(line -> line.split(" +", -1));
    }

    private static Set<String> reachable(Git git, List<String> roots) {
        return git.pipe(
                        String.join("\n", roots).getBytes(UTF_8),
                        "rev-list",
                        "--objects",
                        "--no-object-names",
                        "--stdin")
                .lines()
                .collect(Collectors.toCollection(HashSet::new));
    }
}
