package dev.holdfast.feature.history.blame;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.history.TangledHistory;
import dev.holdfast.feature.history.blame.BlameComparison.Agreement;
import dev.holdfast.feature.history.blame.BlameComparison.Range;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ExtractableResponse;
import io.restassured.response.ValidatableResponse;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Blame gives Git's ranges wherever a diff has only one answer, in pages and within limits. */
class BlameIT {
    private static final String POEM = repeated(40, line -> "verse " + line + "\n");

    private final Repo repo = Repo.create(Node.shared());
    private final Git git = Git.init(repo.node().token(), "--bare");
    private final BlameComparison comparison = new BlameComparison(repo, git);

    static IntStream seeds() {
        return IntStream.range(0, Integer.getInteger("history.seeds", 2));
    }

    @ParameterizedTest
    @MethodSource("dev.holdfast.feature.history.TangledHistory#all")
    void theFilesOfATangledHistoryAreBlamedAsInGit(TangledHistory history) {
        BlameComparison tangled = new BlameComparison(history.repo(), history.git());
        String main = history.git().run("rev-parse", "refs/heads/main");
        List<String> files = new ArrayList<>(tangled.files(main));
        Collections.shuffle(files, history.random());

        assertThat(files).isNotEmpty();
        files.stream().limit(20).forEach(file -> tangled.requireIdentical(main, file));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void distinctLinesAreBlamedAsInGitOnPagesOfAnySize(int seed) {
        String path = new FileHistory(seed, number -> "line " + number).write(git, 120);
        git.run("push", "--quiet", repo.url(), "main");

        List<Range> whole = comparison.requireIdentical("main", path);

        assertThat(whole).hasSizeGreaterThan(20);
        assertThat(comparison.ours("main", path, 13)).isEqualTo(whole);
        assertThat(comparison.ours("main", path, whole.size() - 1)).isEqualTo(whole);
        blame("main", path + "&limit=" + whole.size()).statusCode(200).header("Link", (String) null);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void repeatedLinesAreBlamedOnCommitsThatHaveThemAndMostlyAsInGit(int seed) {
        List<String> common = List.of("", "}", "\treturn;");
        IntFunction<String> text = number -> number % 5 < 2 ? common.get(number % 3) : "\tline " + number;
        String path = new FileHistory(seed, text).write(git, 120);
        git.run("push", "--quiet", repo.url(), "main");

        Agreement agreement = comparison.compare("main", path);

        assertThat(agreement.identicalLines()).isGreaterThanOrEqualTo(agreement.lines() * 9 / 10);
    }

    @Test
    void everyKindOfFileIsBlamedAsInGit() {
        push(
                file("empty", "once\n")
                        + file("emptied", "a\n")
                        + file("unended", "a\nb")
                        + file("ended", "a\nb")
                        + file("crlf", "a\r\nb\nc\rd\r\n")
                        + file("binary", "a\0\nb\0\n")
                        + file("caf\\351", POEM)
                        + file("was-file", "target")
                        + file("was-directory/inner", POEM.replace("verse", "inner"))
                        + link("link", "target")
                        + link("was-link", "target")
                        + "M 160000 " + "1".repeat(40) + " was-submodule\n",
                file("empty", "")
                        + file("emptied", "")
                        + file("unended", "new\na\nb")
                        + file("ended", "a\nb\n")
                        + file("crlf", "a\r\nb\r\nc\rd\r\n")
                        + file("binary", "a\0\nc\0\n")
                        + "D \"caf\\351\"\n"
                        + file("d\\351j\\340/a+b &%", "title\n" + POEM)
                        + link("was-file", "target")
                        + file("was-directory", POEM.replace("verse", "inner") + "more\n")
                        + "R link moved-link\n"
                        + file("was-link", "target")
                        + file("was-submodule", "Subproject commit " + "1".repeat(40) + "\n"),
                file("emptied", "a\n") + "M 100755 inline binary\ndata 6\na\0\nc\0\n\n");

        assertThat(comparison.files("main")).hasSize(12).allSatisfy(path -> comparison.requireIdentical("main", path));
        blame("main", "empty").body(equalTo("[]"));
        blame("main", "d%E9j%E0/a%2Bb%20%26%25")
                .body("[1].old_path", equalTo("caf\ufffd"))
                .body("[1].encoded_old_path", equalTo("caf%E9"));
    }

    /** Git leaves whole kibibytes of a common end out of the diff, so the new line is not the last of its kind. */
    @Test
    void aHunkDoesNotSlideIntoALongCommonEnd() {
        push(file("b", "top\n" + "same\n".repeat(1000)), file("b", "top\n" + "same\n".repeat(1001)));

        assertThat(comparison.requireIdentical("main", "b")).hasSize(3);
    }

    @Test
    void aFileIsFollowedThroughACommitThatChangesVeryManyOthers() {
        push(file("poem", POEM) + repeated(1500, i -> file("old/" + i, "old " + i)));
        push("D poem\nD old\n" + file("moved", POEM + "coda\n") + repeated(110, i -> file("new/0/" + i, "new"))
                + repeated(100, i -> "C new/0 new/copy" + i + "\n"));

        assertThat(comparison.requireIdentical("main", "moved"))
                .extracting(Range::oldPath)
                .containsExactly("poem", "moved");
        comparison.requireIdentical("main", "new/copy7/7");
    }

    @Test
    void aCursorAndAnEtagStayWithTheirCommit() {
        String first = push(file("a", "1\n3\n"), file("a", "1\n2\n3\n"));
        ExtractableResponse<?> page = repo.get("/blame?path=a&limit=2")
                .statusCode(200)
                .header("Holdfast-Commit", first)
                .body("start", equalTo(List.of(1, 2)))
                .extract();
        assertThat(page.<Map<String, Object>>path("[1].commit"))
                .isEqualTo(repo.get("/commits/main").extract().path("$"));
        revalidate("/blame?path=a&limit=2", page.header("ETag")).statusCode(304);

        push(file("a", "other\n"));

        revalidate("/blame?path=a&limit=2", page.header("ETag")).statusCode(200);
        String next = page.header("Link").replaceAll("<(.*)>.*", "$1");
        repo.node()
                .api()
                .get(next)
                .header("Holdfast-Commit", first)
                .body("start", equalTo(List.of(3)))
                .body("old_start", equalTo(List.of(2)));
    }

    @Test
    void aCommitThatOnlyAPinKeepsIsBlamed() {
        String pinned = push(file("a", POEM), "R a b\n", file("b", POEM + "coda\n"));
        repo.pin("review", pinned).statusCode(200);
        repo.deleteBranch("main");
        repo.prune(0);

        assertThat(comparison.requireIdentical(pinned, "b"))
                .extracting(Range::oldPath)
                .containsExactly("a", "b");
    }

    @Test
    @Tag("slow")
    void aPageEndsEarlyWhenItsCommitsAreLarge() {
        push(file("a", repeated(70, line -> "old " + line + "\n")));
        pushWithMessage("m".repeat(250_000), file("a", repeated(70, line -> "old " + line + "\nnew " + line + "\n")));

        ExtractableResponse<?> page = blame("main", "a").statusCode(200).extract();

        assertThat(page.header("Link")).isNotNull();
        assertThat(page.asByteArray().length).isLessThan(17_500_000);
        assertThat(comparison.requireIdentical("main", "a")).hasSize(140);
    }

    @Test
    void aVersionOverTheSizeLimitIsRefusedOnceItIsNeeded() {
        String atLimit = ("x".repeat(1023) + "\n").repeat(2048);
        String huge = push(file("a", atLimit + "more\n"));
        String shrunk = push(file("a", atLimit) + file("b", atLimit));

        problem(blame(huge, "a"), 413, "too_large").body("detail", containsString("2 MiB"));
        problem(blame(shrunk, "a"), 413, "too_large").body("detail", containsString(huge));
        blame(shrunk, "b").statusCode(200).body("lines", equalTo(List.of(2048)));
    }

    @Test
    @Tag("slow")
    void aRenameAmongTooManyCandidatesIsRefusedRatherThanMissed() {
        String filler = ("x".repeat(63) + "\n").repeat(32_000);
        String poem = filler.replace('x', 'y');
        for (int batch = 0; batch < 7; batch++) {
            String directory = "old/" + batch + "/";
            push(repeated(20, i -> file(directory + i, directory + i + filler)));
        }
        push(file("poem", poem), "D old\nD poem\n" + file("moved", poem + "coda\n"));

        problem(blame("main", "moved"), 413, "too_large").body("detail", containsString("256 MiB"));
    }

    @Test
    void badRequestsAreRefused() {
        String sha = push(file("dir/a", "a\n") + "M 160000 " + "1".repeat(40) + " module\n");

        invalid(repo.get("/blame"), "path");
        invalid(blame(sha, ""), "path");
        invalid(blame(sha, "dir"), "path").body("detail", containsString("directory"));
        invalid(blame(sha, "module"), "path").body("detail", containsString("submodule"));
        invalid(blame("main~1", "dir/a"), "rev");
        invalid(blame(sha, "dir/a&limit=0"), "limit");
        problem(blame(sha, "dir/b"), 404, "not_found");
        problem(blame(sha, "dir/a/b"), 404, "not_found");
        problem(blame("1".repeat(40), "dir/a"), 404, "not_found");
        invalid(blame(sha, "dir/a&cursor=" + cursor(sha + ":-1")), "cursor");
        blame(sha, "dir/a&cursor=" + cursor(sha + ":4294967296"))
                .statusCode(200)
                .body(equalTo("[]"));
    }

    private ValidatableResponse blame(String revision, String pathAndOptions) {
        return repo.get("/blame?rev=" + revision + "&path=" + pathAndOptions);
    }

    private ValidatableResponse revalidate(String call, String etag) {
        return repo.node()
                .api()
                .request()
                .header("If-None-Match", etag)
                .get(repo.path(call))
                .then();
    }

    private String push(String... changes) {
        return pushWithMessage("Change", changes);
    }

    /** Adds a commit to {@code main} for each list of commands of {@code git fast-import}, and gives the last one's SHA. */
    private String pushWithMessage(String message, String... changes) {
        String parent = git.run("for-each-ref", "--format=from %(objectname)", "refs/heads/main");
        StringBuilder stream = new StringBuilder(parent.isEmpty() ? "" : "reset refs/heads/main\n" + parent + "\n");
        for (String change : changes) {
            stream.append("commit refs/heads/main\ncommitter Test <test@example.invalid> 1700000000 +0000\n")
                    .append(data(message))
                    .append(change);
        }
        git.pipe(stream.toString().getBytes(ISO_8859_1), "fast-import", "--quiet", "--depth=0");
        // Git takes long to find deltas among large files of repeated lines.
        git.run("-c", "pack.window=0", "push", "--quiet", repo.url(), "main");
        return git.run("rev-parse", "main");
    }

    private static String file(String quotedPath, String content) {
        return "M 100644 inline \"" + quotedPath + "\"\n" + data(content);
    }

    private static String link(String path, String target) {
        return "M 120000 inline " + path + "\n" + data(target);
    }

    private static String data(String content) {
        return "data " + content.length() + "\n" + content + "\n";
    }

    private static String repeated(int count, IntFunction<String> text) {
        return IntStream.range(0, count).mapToObj(text).collect(Collectors.joining());
    }

    private static String cursor(String key) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(key.getBytes(UTF_8));
    }
}
