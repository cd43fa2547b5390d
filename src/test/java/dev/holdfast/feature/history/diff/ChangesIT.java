package dev.holdfast.feature.history.diff;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasSize;
import static org.hamcrest.Matchers.lessThan;

import dev.holdfast.feature.history.Draft;
import dev.holdfast.feature.history.TangledHistory;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ChangesIT {
    private static final String HISTORIES = "dev.holdfast.feature.history.TangledHistory#all";
    private static final String NOTHING = "0".repeat(40);
    private static final String EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";
    private static final String POEM = lines(40, "verse ");

    private final Repo repo = Repo.create(Node.shared());
    private final Git git = Git.init(repo.node().token());

    @ParameterizedTest
    @MethodSource(HISTORIES)
    void theChangesBetweenTwoCommitsAreGitsOnEveryPage(TangledHistory history) {
        Random random = history.random();
        for (int round = 0; round < 8; round++) {
            String from = pick(random, history.commits());
            String to = pick(random, history.commits());
            String query = "from=" + from + "&to=" + to;
            List<ChangeRow> expected = ChangeRow.ofGit(history.git(), from, to);
            String filter = expected.stream()
                    .filter(row -> row.status().equals("renamed"))
                    .map(row -> random.nextBoolean() ? row.oldPath() : row.path())
                    .findFirst()
                    .orElseGet(() -> pick(random, history.paths()));

            assertThat(rows(history.repo(), query + "&limit=7")).as(query).isEqualTo(expected);
            assertThat(rows(history.repo(), query + "&path=" + URLEncoder.encode(filter, ISO_8859_1)))
                    .as("%s in %s", query, filter)
                    .isEqualTo(
                            expected.stream().filter(row -> row.touches(filter)).toList());
            assertThat(rows(history.repo(), query + "&ignore_whitespace=true"))
                    .as(query)
                    .isEqualTo(ChangeRow.ofGit(history.git(), "-w", from, to));
        }
    }

    @ParameterizedTest
    @MethodSource(HISTORIES)
    void aComparisonCanStartAtTheMergeBase(TangledHistory history) {
        Random random = history.random();
        for (int round = 0; round < 8; round++) {
            String from = pick(random, history.commits());
            String to = pick(random, history.commits());
            String query = "merge_base=true&from=" + from + "&to=" + to;
            String base = history.git().attempt("merge-base", from, to).out().strip();

            if (base.isEmpty()) {
                invalid(history.repo().get("/changes?" + query), "merge_base");
            } else {
                assertThat(rows(history.repo(), query)).as(query).isEqualTo(ChangeRow.ofGit(history.git(), base, to));
                assertThat(diff(history.repo(), query)).isEqualTo(diff(history.repo(), "from=" + base + "&to=" + to));
            }
        }
    }

    @ParameterizedTest
    @MethodSource(HISTORIES)
    void withoutFromACommitIsComparedWithItsFirstParent(TangledHistory history) {
        for (String kind : List.of("--max-parents=0", "--min-parents=2", "--no-merges")) {
            for (String line : history.git()
                    .run("rev-list", "--parents", "-3", kind, "main")
                    .split("\n", -1)) {
                String[] commitAndParents = (line + " " + EMPTY_TREE).split(" ", -1);

                assertThat(rows(history.repo(), "to=" + commitAndParents[0]))
                        .as(line)
                        .isEqualTo(ChangeRow.ofGit(history.git(), commitAndParents[1], commitAndParents[0]));
            }
        }
    }

    @Test
    void aPathKeepsItsRenameFromEitherSide() {
        String before = new Draft().file("old/poem", POEM).file("other", "1\n").push(git, repo);
        String after = new Draft()
                .file("new/poem", POEM + "coda\n")
                .file("other", "2\n")
                .push(git, repo);

        for (String path : List.of("old", "old/poem", "new", "new/poem")) {
            String query = "from=" + before + "&to=" + after + "&path=" + path;
            assertThat(changes(repo, query + "&patch=true"))
                    .extracting("status", "old_path", "path", "patch", "patch_truncated")
                    .containsExactly(tuple(
                            "renamed",
                            "old/poem",
                            "new/poem",
                            "@@ -38,3 +38,4 @@ verse 36\n verse 37\n verse 38\n verse 39\n+coda\n",
                            false));
            assertThat(diff(repo, query))
                    .isEqualTo(git.octets("diff", "--full-index", before, after, "--", "old", "new"));
        }
    }

    @Test
    void whiteSpaceIsIgnoredAsGitIgnoresIt() {
        String before = new Draft()
                .file("indented", POEM)
                .file("edited", POEM + "end")
                .file("mode", "a b\n")
                .file("moved", lines(40, "moved ") + "a b\n")
                .file("form feed", "a\n")
                .push(git, repo);
        String after = new Draft()
                .file("indented", POEM.replace("verse ", "\tverse").replace("\n", "\r\n"))
                .file("edited", POEM.replace(" ", "  ").replace("38", "late") + "end\n")
                .entry("100755", "mode", "ab\n".getBytes(UTF_8))
                .file("moved away", lines(40, "moved ") + "ab\n")
                .file("form feed", "a\f\n")
                .file("blank", " \n")
                .push(git, repo);
        String query = "ignore_whitespace=true&from=" + before + "&to=" + after;

        assertThat(rows(repo, query + "&limit=1")).hasSize(5).isEqualTo(ChangeRow.ofGit(git, "-w", before, after));
        assertThat(diff(repo, query)).isEqualTo(git.octets("diff", "--full-index", "-w", before, after));
    }

    @Test
    @Tag("slow")
    void theLinesOfLargeFilesAreCountedOrElseNull() {
        String line = "x".repeat(999) + "\n";
        String large = line.repeat(5000);
        String huge = line.repeat(17_000);
        String before = new Draft().file("huge", huge).file("large", large).push(git, repo);
        String after = new Draft()
                .file("binary", "\0" + large)
                .file("huge", huge + "end")
                .file("large, moved", large + "more\n")
                .push(git, repo);

        assertThat(changes(repo, "patch=true&from=" + before + "&to=" + after))
                .extracting("path", "additions", "deletions", "binary", "patch_truncated")
                .containsExactly(
                        tuple("binary", 0, 0, true, false),
                        tuple("huge", null, null, false, true),
                        tuple("large, moved", 1, 0, false, false));
        assertThat(changes(repo, "path=huge&to=" + after))
                .extracting("additions", "deletions", "patch", "patch_truncated")
                .containsExactly(tuple(17_001, 0, null, false));
    }

    @Test
    @Tag("slow")
    void aLongPatchIsCutAtALineAndAPageOfThemEndsEarly() {
        String text = lines(1500, "\001".repeat(200));
        Draft draft = new Draft();
        IntStream.range(0, 5).forEach(file -> draft.file("file" + file, text));
        String query = "patch=true&to=" + draft.push(git, repo);

        repo.get("/changes?" + query).body("size()", lessThan(5));
        assertThat(changes(repo, query)).hasSize(5).allSatisfy(change -> {
            assertThat(change).containsEntry("additions", 1500).containsEntry("patch_truncated", true);
            assertThat((String) change.get("patch"))
                    .startsWith("@@ -0,0 +1,1500 @@\n")
                    .endsWith("\n")
                    .hasSizeBetween(255 << 10, 256 << 10);
        });
    }

    @Test
    void hundredsOfEditedFilesAreFoundRenamed() {
        Draft before = new Draft();
        Draft after = new Draft();
        for (int file = 0; file < 450; file++) {
            before.file("a" + file, lines(5, file + " is this file "));
            after.file("b" + file, lines(6, file + " is this file "));
        }
        String from = before.push(git, repo);
        String to = after.push(git, repo);

        assertThat(rows(repo, "limit=200&from=" + from + "&to=" + to))
                .hasSize(450)
                .isEqualTo(ChangeRow.ofGit(git, from, to));
    }

    @Test
    void aCursorAndAnETagStayWithTheirCommitsWhileOnlyAPinKeepsThem() {
        String first = new Draft().file("a", "1").file("b", "2").push(git, repo);
        String branch = git.run("for-each-ref", "--format=%(refname:short)");
        ValidatableResponse page = repo.get("/changes?limit=1&to=" + branch)
                .header("Holdfast-Commit", first)
                .body("path", contains("a"));
        String etag = repo.get("/changes?to=" + first).extract().header("ETag");
        repo.pin("review", first).statusCode(200);
        repo.awaitPin(first, "kept");
        repo.deleteBranch(branch);
        repo.prune(0);

        String next = page.extract().header("Link").replaceAll("<(.*)>.*", "$1");
        repo.node().api().get(next).statusCode(200).body("path", contains("b"));
        repo.node()
                .api()
                .request()
                .header("If-None-Match", etag)
                .get(repo.path("/changes?to=" + first))
                .then()
                .statusCode(304);
    }

    @Test
    void treesThatRepeatIntoBillionsOfFilesAreRefusedButAPartOfThemIsNot() {
        String small = new Draft().file("a", "a").push(git, repo);
        String billions = DiffsIT.nest(git, repo, "100644 blob " + git.run("rev-parse", small + ":a"), 10);
        String query = "/changes?from=" + small + "&to=" + billions;

        problem(repo.get(query), 413, "too_large").body("detail", containsString("100000 files"));
        repo.get(query + "&path=" + "7/".repeat(9)).statusCode(200).body("$", hasSize(10));
    }

    @Test
    void badRequestsAreRefused() {
        String sha = new Draft().file("a", "a").push(git, repo);
        String unrelated = new Draft().file("b", "b").push(git, repo);

        invalid(repo.get("/changes?from=" + sha), "to");
        invalid(repo.get("/changes?to=" + sha + "&from=a..b"), "from");
        invalid(repo.get("/changes?to=" + sha + "&patch=maybe"), "patch");
        invalid(repo.get("/changes?to=" + sha + "&merge_base=maybe"), "merge_base");
        invalid(repo.get("/changes?to=" + sha + "&merge_base=true&from=" + NOTHING), "merge_base");
        invalid(repo.get("/diff?to=" + sha + "&merge_base=true&from=" + unrelated), "merge_base")
                .body("detail", containsString("unrelated"));
        invalid(repo.get("/changes?to=" + sha + "&cursor=" + cursor(sha + ":-1")), "cursor");
        repo.get("/changes?to=" + sha + "&cursor=" + cursor(sha + ":" + "9".repeat(18)))
                .body("$", empty());
        repo.get("/changes?to=" + sha + "&from=" + NOTHING).body("[0].status", equalTo("added"));
        problem(repo.get("/changes?to=" + "1".repeat(40)), 404, "not_found");
    }

    private static List<Map<String, Object>> changes(Repo repo, String query) {
        return repo.node().api().list(repo.path("/changes?" + query));
    }

    private static List<ChangeRow> rows(Repo repo, String query) {
        return changes(repo, query).stream().map(ChangeRow::of).toList();
    }

    private static String diff(Repo repo, String query) {
        return new String(repo.get("/diff?" + query).statusCode(200).extract().asByteArray(), ISO_8859_1);
    }

    private static String cursor(String key) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(key.getBytes(UTF_8));
    }

    private static String lines(int count, String prefix) {
        return IntStream.range(0, count)
                .mapToObj(number -> prefix + number + "\n")
                .collect(Collectors.joining());
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
