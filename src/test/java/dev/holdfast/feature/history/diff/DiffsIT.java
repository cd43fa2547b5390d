package dev.holdfast.feature.history.diff;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.emptyString;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.history.Draft;
import dev.holdfast.feature.history.diff.DiffComparison.Outcome;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class DiffsIT {
    private static final String NOTHING = "0".repeat(40);
    private static final String POEM = lines(IntStream.range(0, 40), "verse ");

    private final Repo repo = Repo.create(Node.shared());
    private final Git git = Git.init(repo.node().token());
    private final DiffComparison comparison = new DiffComparison(repo, git);

    @Test
    void everyKindOfChangeIsPrintedAsGitPrintsItAndApplies() {
        String before = new Draft()
                .file("edited", "one\ntwo\nthree\n")
                .file("no newline", "end")
                .file("crlf", "a\r\nb\rc\r\n")
                .file("deleted", "gone\n")
                .file("was-empty", "")
                .file("mode", "same\n")
                .file("old \\\"name\\\"", POEM)
                .file("becomes-link", "text\n")
                .file("becomes-directory", "flat\n")
                .file("becomes-file/inner", "nested\n")
                .file("caf\\351", "latin\n")
                .file("é/tab\\t?%", "odd\n")
                .submodule("vendor", "1".repeat(40))
                .push(git, repo);
        String after = new Draft()
                .file("edited", "one\n2\nthree\nfour")
                .file("no newline", "end\n")
                .file("crlf", "a\r\nB\rc\r\n")
                .file("is empty", "")
                .entry("100755", "mode", "same\n".getBytes(UTF_8))
                .file("moved/new name", POEM + "coda\n")
                .entry("120000", "becomes-link", "edited".getBytes(UTF_8))
                .file("becomes-directory/inner", "deep\n")
                .file("becomes-file", "plain\n")
                .entry("100644", "caf\\351", new byte[] {(byte) 0xe9, '\n'})
                .file("é/tab\\t?%", "odder\n")
                .submodule("vendor", "2".repeat(40))
                .push(git, repo);

        assertThat(applied(before, after)).contains("rename to moved/new name", "+Subproject commit " + "2".repeat(40));
        applied(after, before);
        comparison.requireIdentical(before, after);
        comparison.requireIdentical(after, before);
        applied(NOTHING, after);
        diff(after, after, "").statusCode(200).body(emptyString());
    }

    @Test
    void namesAreQuotedAsGitQuotesThem() {
        Draft before = new Draft();
        Draft after = new Draft();
        for (int octet = 1; octet < 256; octet++) {
            String name = "C\\%03oa".formatted(octet);
            before.file(name, "old " + octet + "\n").file("from " + name, "moved " + octet + "\n");
            after.file(name, "new " + octet + "\n").file("to-" + name, "moved " + octet + "\n");
        }

        comparison.requireIdentical(before.push(git, repo), after.push(git, repo));
    }

    @Test
    void aHunkNamesTheFunctionThatGitNames() {
        List<String> openings = List.of(
                "int main() {  \t\r",
                "_private:",
                "$variable",
                "# not a name",
                "9 lives",
                "x".repeat(100),
                "x".repeat(70) + " ".repeat(20) + "y",
                "x".repeat(78) + " \u00c3\u00a9 is cut in two",
                "caf\u00c3\u00a9 in UTF-8",
                "caf\u00e9 in Latin-1");
        String body = lines(IntStream.range(0, 20), "    ");
        Draft before = new Draft();
        Draft after = new Draft();
        for (int i = 0; i < openings.size(); i++) {
            String text = "first\n" + openings.get(i) + "\n" + body;
            before.entry("100644", "file" + i, text.getBytes(ISO_8859_1));
            after.entry(
                    "100644",
                    "file" + i,
                    text.replace(" 5\n", "five\n").replace(" 18\n", "").getBytes(ISO_8859_1));
        }

        comparison.requireIdentical(before.push(git, repo), after.push(git, repo));
    }

    @Test
    void aDeletedFileIsRenamedToOneAddedFileAndNeverCopied() {
        String crlf = lines(IntStream.range(0, 40), "windows line ").replace("\n", "\r\n");
        String named = lines(IntStream.range(0, 40), "named ");
        String before = new Draft()
                .file("twin", "the same\n")
                .file("poem", POEM)
                .file("crlf", crlf)
                .file("old/name", named)
                .file("old/empty", "")
                .file("binary", "\0" + POEM.toUpperCase(Locale.ROOT))
                .entry("120000", "link", "target".getBytes(UTF_8))
                .submodule("old/module", "1".repeat(40))
                .push(git, repo);
        String after = new Draft()
                .file("a/other", "the same\n")
                .file("b/twin", "the same\n")
                .entry("100755", "longer", (POEM + "coda\n").getBytes(UTF_8))
                .file("longest", POEM + "a longer coda\n")
                .file("crlf moved", crlf + "more\r\n")
                .file("new/name", named.replace("named 1\n", "").replace("named 2\n", ""))
                .file("closer", named + "x\n")
                .file("new/empty", "")
                .file("binary moved", "\0" + POEM.toUpperCase(Locale.ROOT) + "\n")
                .file("not a link", "target")
                .submodule("new/module", "1".repeat(40))
                .push(git, repo);

        assertThat(applied(before, after)).contains("rename to longer\n").doesNotContain("copy from");
        comparison.requireIdentical(before, after);
        comparison.requireIdentical(after, before);
    }

    /** {@code -Dcommits} and {@code -Dseed} give a longer run, or another. */
    @Test
    void everyCommitOfAGeneratedHistoryGivesGitsBytes() {
        List<String> commits = new SourceHistory(Long.getLong("seed", 1)).write(git, Integer.getInteger("commits", 60));
        git.run("push", "--quiet", repo.url(), "main");

        List<Outcome> outcomes = IntStream.range(1, commits.size())
                .mapToObj(i -> comparison.compare(commits.get(i - 1), commits.get(i)))
                .toList();

        assertThat(outcomes).containsOnly(Outcome.IDENTICAL);
        for (int i = 10; i < commits.size(); i += 10) {
            diff(commits.get(i - 10), commits.get(i), "&context=0")
                    .body(equalTo(git.octets("diff", "--full-index", "-U0", commits.get(i - 10), commits.get(i))));
        }
    }

    @Test
    void randomTreesApplyWithGit() {
        Random random = new Random(5);
        List<String> commits = Stream.generate(() -> {
                    Draft draft = new Draft();
                    for (int file = 0; file < 40; file++) {
                        if (random.nextBoolean()) {
                            draft.file(
                                    file % 3 + "/" + file,
                                    lines(random.ints(random.nextInt(30), 0, 1 + random.nextInt(6)), ""));
                        }
                    }
                    return draft.push(git, repo);
                })
                .limit(4)
                .toList();

        commits.forEach(from -> commits.stream().filter(to -> !to.equals(from)).forEach(to -> applied(from, to)));
    }

    @Test
    void aPlainEditReadsAsGitPrintsItAndCanBeNarrowed() {
        String before = new Draft()
                .file("docs/a", POEM.replace("verse", ""))
                .file("docs.txt", "1\n")
                .push(git, repo);
        String after = new Draft()
                .file("docs/a", POEM.replace("verse", "").replace("20", "twenty"))
                .file("docs.txt", "2\n")
                .push(git, repo);

        diff(before, after, "")
                .contentType("text/plain; charset=utf-8")
                .header("X-Content-Type-Options", "nosniff")
                .header("Content-Security-Policy", containsString("sandbox"))
                .body(equalTo(git.run("diff", "--full-index", before, after) + "\n"));
        diff(before, after, "&path=docs/&context=1")
                .body(equalTo(git.run("diff", "--full-index", "-U1", before, after, "--", "docs") + "\n"));
        diff(before, after, "&path=docs.txt/x").body(emptyString());
    }

    @Test
    void binaryAndHugeFilesAreNamedButNotShown() {
        String huge = "line\n".repeat(500_000);
        String before = new Draft().file("image", "a\0b").file("huge", huge).push(git, repo);
        String after =
                new Draft().file("image", "a\0c").file("huge", huge + "more\n").push(git, repo);

        assertThat(applied(before, after))
                .hasLineCount(6)
                .contains("Binary files a/image and b/image differ", "Binary files a/huge and b/huge differ");
    }

    @Test
    @Tag("slow")
    void filesThatWouldTakeQuadraticTimeStillGiveACorrectDiff() {
        String before = new Draft()
                .file("alternate", lines(IntStream.range(0, 250_000), ""))
                .file("repetitive", lines(new Random(1).ints(200_000, 0, 4), ""))
                .push(git, repo);
        String after = new Draft()
                .file("alternate", lines(IntStream.range(0, 250_000).map(i -> i % 2 == 0 ? i : -i), ""))
                .file("repetitive", lines(new Random(2).ints(200_000, 0, 4), ""))
                .push(git, repo);

        applied(before, after);
    }

    @Test
    @Tag("slow")
    void aDiffPastItsLimitsIsRefusedAndAPartOfItIsNot() {
        String blob = git.pipe("x\n".repeat(1 << 19).getBytes(UTF_8), "hash-object", "-w", "--stdin");
        String billions = nest(git, repo, "100644 blob " + blob, 10);
        String heavy = nest(git, repo, "100644 blob " + blob, 3);
        String hollow = nest(git, repo, "040000 tree " + git.run("mktree"), 10);

        problem(diff(NOTHING, billions, ""), 413, "too_large").body("detail", containsString("10000 files"));
        problem(diff(NOTHING, heavy, ""), 413, "too_large").body("detail", containsString("256 MiB"));
        problem(diff(NOTHING, hollow, ""), 413, "too_large").body("detail", containsString("directories"));
        diff(NOTHING, billions, "&path=" + "7/".repeat(10)).statusCode(200).body(containsString("new file mode"));
    }

    @Test
    void badRequestsAreRefused() {
        String sha = new Draft().file("a", "a").push(git, repo);

        invalid(repo.get("/diff?to=" + sha), "from");
        invalid(diff(sha, "main~1", ""), "to");
        invalid(diff(sha, sha, "&context=-1"), "context");
        problem(diff("1".repeat(40), sha, ""), 404, "not_found");
        problem(diff(sha, git.run("rev-parse", sha + ":a"), ""), 404, "not_found");
    }

    /** A commit of trees that each hold the next ten times. */
    static String nest(Git git, Repo repo, String leaf, int depth) {
        String entry = leaf;
        String tree = null;
        for (int level = 0; level < depth; level++) {
            tree = git.pipe(lines(IntStream.range(0, 10), entry + "\t").getBytes(UTF_8), "mktree");
            entry = "040000 tree " + tree;
        }
        String commit = git.run("commit-tree", "-m", "Nested", tree);
        git.run("push", "--quiet", repo.url(), commit + ":refs/heads/" + commit);
        return commit;
    }

    /** Checks that the diff turns one commit's tree into the other's, and gives it. */
    private String applied(String from, String to) {
        byte[] patch = diff(from, to, "").statusCode(200).extract().asByteArray();
        comparison.requireApplies(patch, from, to);
        return new String(patch, UTF_8);
    }

    private ValidatableResponse diff(String from, String to, String options) {
        return repo.get("/diff?from=" + from + "&to=" + to + options);
    }

    private static String lines(IntStream numbers, String prefix) {
        return numbers.mapToObj(number -> prefix + number + "\n").collect(Collectors.joining());
    }
}
