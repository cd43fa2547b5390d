package dev.holdfast.feature.history.commits;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.history.TangledHistory;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ExtractableResponse;
import java.io.ByteArrayOutputStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The pages of a log are together what one {@code git log} prints. */
class LogIT {
    private static final List<String> AUTHORS = List.of("ANN", "li <bo+git@", "ZO\u00cb", "invalid>", "0330", "a.n");

    private final Node node = Node.shared();
    private final Git git = Git.init(node.token(), "--bare");

    /**
     * When dates are skewed, Git may list ancestors of {@code not}. They are taken out of its answer here, by the full list of ancestors.
     * With both {@code not} and {@code --since}, Git also hides all ancestors of an old commit, so there it is asked without {@code not}.
     */
    @ParameterizedTest
    @MethodSource("dev.holdfast.feature.history.TangledHistory#all")
    void commitsAndTheirOrderAreGits(TangledHistory history) {
        Random random = history.random();
        List<String> paths = history.paths();
        List<String> late = history.commits()
                .subList(history.commits().size() / 2, history.commits().size());
        for (int round = 0; round < Integer.getInteger("log.rounds", 50); round++) {
            String rev = round % 4 == 0 ? "main" : pick(random, late);
            String not = random.nextInt(3) == 0 ? pick(random, history.commits()) : null;
            String path = random.nextInt(3) > 0 ? pick(random, paths) : null;
            List<String> query =
                    new ArrayList<>(List.of("rev=" + rev, "limit=" + (1 + random.nextInt(path == null ? 30 : 3))));
            List<String> command = new ArrayList<>(List.of("--literal-pathspecs", "log", "--format=%H", "-F", "-i"));
            if (random.nextInt(5) == 0) {
                query.add("first_parent=true");
                command.add("--first-parent");
            }
            if (random.nextInt(6) == 0) {
                TreePath author = TreePath.of(pick(random, AUTHORS).getBytes(UTF_8));
                query.add("author=" + author.encoded());
                command.add("--author=" + author.octets());
            }
            boolean since = random.nextInt(6) == 0 && (not == null || path == null);
            for (String bound : List.of("since", "until")) {
                if (bound.equals("since") ? since : random.nextInt(6) == 0) {
                    Instant time = Instant.ofEpochSecond(1_600_000_000 + random.nextInt(120) * 86_400L);
                    query.add(bound + "=" + time);
                    command.add("--" + bound + "=" + time);
                }
            }
            command.addAll(List.of(not == null || since ? rev : not + ".." + rev, "--"));
            if (path != null) {
                query.add("path=" + new TreePath(path).encoded());
                command.add(path);
            }
            List<String> expected = new ArrayList<>(
                    history.git().octets(command.toArray(String[]::new)).lines().toList());
            if (not != null) {
                query.add("not=" + not);
                expected.removeAll(history.git().run("rev-list", not).lines().toList());
            }

            assertThat(LogPages.read(history.repo(), String.join("&", query)).shas())
                    .as("%s", query)
                    .isEqualTo(expected);
        }
    }

    @Test
    void latePagesRepeatLittleOfASkewedHistory() {
        Repo repo = importHistory(lines(3000, 12, 40));

        LogPages whole = LogPages.read(repo, "limit=200");
        LogPages ofPath = LogPages.read(repo, "limit=40&path=dir");

        assertThat(whole.shas()).isEqualTo(log("main"));
        assertThat(whole.repeatedSteps()).hasSizeGreaterThan(10).allMatch(steps -> steps < 1000);
        assertThat(ofPath.shas()).isEqualTo(log("main", "--", "dir"));
        assertThat(ofPath.repeatedSteps()).hasSizeGreaterThan(10).containsOnly(0L);
        assertThat(LogPages.read(repo, "limit=500&not=" + git.run("rev-parse", "main~40"))
                        .shas())
                .isEqualTo(log("main").stream()
                        .filter(Predicate.not(Set.copyOf(log("main~40"))::contains))
                        .toList());
    }

    @Test
    void aHistoryTooWideForACursorIsPagedWithShortLinks() {
        Repo repo = importHistory(lines(1800, 600, Integer.MAX_VALUE));

        for (String padding : List.of("", "/".repeat(2800))) {
            LogPages pages = LogPages.read(repo, "limit=250&path=dir" + padding);

            assertThat(pages.shas()).isEqualTo(log("main", "--", "dir"));
            assertThat(pages.links()).allMatch(link -> link.length() < 3100);
            assertThat(pages.repeatedSteps()).anyMatch(steps -> steps > 250);
        }
    }

    @Test
    void ancestorsOfNotAreLeftOutWhereGitIsMisledByDates() {
        String tree = tree();
        String base = commit(tree, 1000, "Base");
        String old = base;
        for (int i = 0; i < 10; i++) {
            old = commit(tree, 100 + i, "Skewed", old);
        }
        String tip = commit(tree, 2000, "Tip", base);
        Repo repo = push(tip, old);

        assertThat(log(old + ".." + tip)).containsExactly(tip, base);
        assertThat(LogPages.read(repo, "not=" + old).shas()).containsExactly(tip);
    }

    /** Git sees that the merged commit is an ancestor of {@code not} in time only if the commits between them are newer than the merge. */
    @Test
    void aMergeOfUpstreamIsSimplifiedByWhatGitKnowsAtThatStep() {
        String base = commit(tree("100644 file", blob("base")), 1, "Base");
        String topic = commit(tree("100644 file", blob("topic")), 2, "Topic", base);
        String theirs = tree("100644 file", blob("upstream"));
        String merged = commit(theirs, 3, "Upstream", base);
        String merge = commit(theirs, 100, "Merge", topic, merged);
        String early = commit(theirs, 11, "Early", commit(theirs, 10, "Between", merged));
        String late = commit(theirs, 201, "Late", commit(theirs, 200, "Between", merged));
        Repo repo = push(merge, early, late);

        assertThat(LogPages.read(repo, "path=file&not=" + early).shas())
                .isEqualTo(log(early + "..main", "--", "file"))
                .isEmpty();
        assertThat(LogPages.read(repo, "path=file&limit=1&not=" + late).shas())
                .isEqualTo(log(late + "..main", "--", "file"))
                .containsExactly(merge, topic);
    }

    @Test
    void onlyFilesMakeADirectoryDiffer() {
        String empty = tree();
        String nested = empty;
        for (int depth = 0; depth < 8; depth++) {
            nested = tree("40000 a", nested, "40000 b", nested);
        }
        String file = blob("text");
        String tip = commit(tree("40000 dir", nested), 1, "Only empty directories");
        String added = commit(tree("40000 dir", tree("100644 f", file)), 2, "A file", tip);
        tip = commit(tree("40000 dir", tree("100664 f", file)), 3, "An old spelling of its mode", added);
        tip = commit(tree("40000 dir", tree("40000 e", empty, "100644 f", file)), 4, "An empty directory", tip);
        tip = commit(tree("40000 dir", tree("100654 f", file)), 4, "Only its group may run it", tip);
        tip = commit(tree("40000 dir", tree("100755 f", file)), 5, "Executable", tip);
        Repo repo = push(tip);

        for (String path : List.of("dir", "dir/f")) {
            assertThat(LogPages.read(repo, "path=" + path).shas())
                    .isEqualTo(log("main", "--", path))
                    .containsExactly(tip, added);
        }
        assertThat(LogPages.read(repo, "path=dir/e").shas()).isEmpty();
    }

    @Test
    @Tag("slow")
    void aPageOfLongMessagesEndsEarly() {
        String tip = commit(tree(), 0, "First");
        for (int i = 1; i < 12; i++) {
            tip = commit(tree(), i, "m".repeat(300_000), tip);
        }

        LogPages pages = LogPages.read(push(tip), "");

        assertThat(pages.shas()).isEqualTo(log("main"));
        assertThat(pages.links()).hasSize(1);
    }

    @Test
    void aCursorStaysWithItsCommitWhichOnlyAPinKeeps() {
        Repo repo = Repo.withDefaultBranch(node, "main");
        List<String> shas = repo.pushCommits("main", 3);
        ExtractableResponse<?> first =
                repo.get("/commits?limit=2").statusCode(200).extract();
        node.api()
                .request()
                .header("If-None-Match", first.header("ETag"))
                .get(repo.path("/commits?limit=2"))
                .then()
                .statusCode(304);
        repo.pin("review", shas.get(2)).statusCode(200);

        git.run("push", "--quiet", "--force", repo.url(), commit(tree(), 1, "Unrelated") + ":refs/heads/main");
        repo.prune(0);

        node.api()
                .get(LogPages.target(first.header("Link")))
                .header("Holdfast-Commit", shas.get(2))
                .body("sha", contains(shas.get(0)));
        assertThat(repo.get("/commits?limit=2").extract().header("ETag")).isNotEqualTo(first.header("ETag"));
    }

    @Test
    void badInputIsNamedAndACheckpointThatCannotBeReadIsDoneWithout() {
        String tree = tree("100644 file", blob("text"));
        String root = commit(tree, 1, "Root");
        String tip = commit(tree, 2, "Tip", root);
        Repo repo = push(tip);

        invalid(repo.get("/commits?not=main~1"), "not");
        invalid(repo.get("/commits?since=yesterday"), "since");
        invalid(repo.get("/commits?until=2020-01-01"), "until");
        invalid(repo.get("/commits?author=a%0Ab"), "author");
        invalid(repo.get("/commits?first_parent=perhaps"), "first_parent");
        invalid(repo.get("/commits?limit=0"), "limit");
        problem(repo.get("/commits?not=absent"), 404, "not_found").body("field", equalTo("not"));
        for (String position : List.of("x", "1,2,,", "-1,0,,", "1,1,A,", "1,1,AAAA,")) {
            invalid(repo.get("/commits?cursor=" + cursor(tip, position)), "cursor");
        }
        repo.get("/commits?cursor=" + cursor(tip, "999999999999,0,,")).body("$", empty());
        for (String noCommit : List.of(tree, blob("text"), "f".repeat(40))) {
            String id = Base64.getUrlEncoder()
                    .withoutPadding()
                    .encodeToString(HexFormat.of().parseHex(noCommit, 0, 10));
            repo.get("/commits?cursor=" + cursor(tip, "1,1," + id + ",")).body("sha", contains(root));
        }
        repo.get("/commits?since=1970-01-01T00:00:01.5Z").body("sha", contains(tip));
        repo.get("/commits?since=1900-01-01T00:00:00Z&until=1970-01-01T00:00:01.5Z")
                .body("sha", contains(root));
    }

    private static String cursor(String commit, String position) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString((commit + ":" + position).getBytes(UTF_8));
    }

    /** Input for fast-import: parallel lines of commits, which merge each other now and then, and all at the end. Many dates are equal or skewed. */
    private static String lines(int commits, int width, int mergeEvery) {
        Random random = new Random(1);
        StringBuilder stream = new StringBuilder();
        for (int mark = 1; mark <= commits + 1; mark++) {
            int date = 10_000 + mark / 3 + (random.nextInt(10) == 0 ? random.nextInt(-300, 300) : 0);
            stream.append("commit refs/heads/%s\nmark :%d\ncommitter T <t@example.invalid> %d +0000\ndata 0\n"
                    .formatted(mark > commits ? "main" : "line" + mark % width, mark, date));
            if (mark > commits) {
                IntStream.range(0, width).forEach(line -> stream.append("merge :" + (commits - line) + "\n"));
            } else if (mark > width && random.nextInt(mergeEvery) < 4) {
                stream.append("merge :" + (mark - random.nextInt(1, width)) + "\n");
            }
            boolean inDirectory = mark > commits - width || random.nextInt(4) > 0;
            stream.append(
                    "M 100644 inline %s\ndata <<END\n%d\nEND\n\n".formatted(inDirectory ? "dir/file" : "other", mark));
        }
        return stream.toString();
    }

    private Repo importHistory(String stream) {
        git.pipe(stream.getBytes(UTF_8), "fast-import", "--quiet");
        return push(git.run("rev-parse", "main"));
    }

    /** The first commit becomes {@code main}, here and in a new repository. */
    private Repo push(String... tips) {
        Repo repo = Repo.withDefaultBranch(node, "main");
        git.run("update-ref", "refs/heads/main", tips[0]);
        List<String> command = new ArrayList<>(List.of("push", "--quiet", repo.url(), "main"));
        Stream.of(tips).skip(1).forEach(tip -> command.add(tip + ":refs/heads/at-" + tip));
        git.run(command.toArray(String[]::new));
        return repo;
    }

    private List<String> log(String... arguments) {
        return git.run(Stream.concat(Stream.of("log", "--format=%H"), Stream.of(arguments))
                        .toArray(String[]::new))
                .lines()
                .toList();
    }

    private String commit(String tree, long date, String message, String... parents) {
        String person = "T <t@example.invalid> " + date + " +0000\n";
        String text = "tree " + tree + "\n"
                + Stream.of(parents).map(parent -> "parent " + parent + "\n").collect(Collectors.joining())
                + "author " + person + "committer " + person + "\n" + message + "\n";
        return git.writeObject("commit", text.getBytes(UTF_8)).name();
    }

    /** Takes a mode with a name, and then an ID, for each entry. */
    private String tree(String... entries) {
        ByteArrayOutputStream tree = new ByteArrayOutputStream();
        for (int i = 0; i < entries.length; i += 2) {
            tree.writeBytes((entries[i] + "\0").getBytes(ISO_8859_1));
            tree.writeBytes(HexFormat.of().parseHex(entries[i + 1]));
        }
        return git.writeObject("tree", tree.toByteArray()).name();
    }

    private String blob(String text) {
        return git.writeObject("blob", text.getBytes(UTF_8)).name();
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
