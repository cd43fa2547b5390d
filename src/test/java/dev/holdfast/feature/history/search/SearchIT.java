package dev.holdfast.feature.history.search;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.feature.history.Draft;
import dev.holdfast.feature.history.TangledHistory;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import io.restassured.response.ExtractableResponse;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A search finds what {@code git grep} finds. */
class SearchIT {
    private static final Pattern GIT_HIT = Pattern.compile("[0-9a-f]{40}:([^\0]*)\0(\\d+)\0([^\n]*)\n");

    /** Git's options, a space, and the query with one character for each byte. */
    private static final List<String> QUERIES = List.of(
            "-F alpha",
            "-F a.b",
            "-F (x)",
            "-F no end of line",
            "-F \t",
            "-F Subproject",
            "-Fi beta",
            "-Fi na\u00c3\u00afve",
            "-Fi \u00c3\u008f",
            "-E ^(alpha|Beta) [0-9a-f]{16} ",
            "-E GAMMA$",
            "-E GAMMA.$",
            "-E ^. ",
            "-E ^[^a-z]+ [[:digit:]]",
            "-E na.ve|\\(x\\)$",
            "-Ei ^NA\u00c3\u00afVE.*(gamma|a\\.b)",
            "-E [0-9]{5}");

    private final Node node = Node.shared();
    private final Git git = Git.init(node.token(), "--bare");

    @ParameterizedTest
    @MethodSource("dev.holdfast.feature.history.TangledHistory#all")
    void hitsAndTheirOrderAreGits(TangledHistory history) throws IOException {
        Random random = history.random();
        int found = 0;
        try (Wire wire = new Wire(node)) {
            for (int round = 0; round < 2 * QUERIES.size(); round++) {
                String[] query = QUERIES.get(round / 2).split(" ", 2);
                String commit =
                        history.commits().get(random.nextInt(history.commits().size()));
                String path = round % 2 == 0
                        ? ""
                        : history.paths().get(random.nextInt(history.paths().size()));
                String url = "/search?limit=1000&rev=%s&q=%s&regex=%s&ignore_case=%s&path=%s"
                        .formatted(
                                commit,
                                encoded(query[1]),
                                query[0].contains("E"),
                                query[0].contains("i"),
                                encoded(path));
                List<String> hits = new ArrayList<>();
                for (JsonNode hit : wire.call("GET", history.repo().path(url), null)
                        .expect(200)
                        .json()) {
                    hits.add(hit.get("encoded_path").asText() + ":" + hit.get("line") + ":"
                            + hit.get("text").asText());
                }
                assertThat(hits).as(url).isEqualTo(grep(history.git(), query[0], query[1], commit, path));
                found += hits.size();
            }
        }
        assertThat(found).isPositive();
        assertThat(paged(history.repo(), "/search?q=alpha&limit=7"))
                .isEqualTo(grep(history.git(), "-F", "alpha", "main", ""));
    }

    @Test
    void aLargeFileIsSearchedToItsEndAndPagesResumeWithinIt() {
        Repo repo = Repo.create(node);
        String lines = IntStream.range(0, 300_000)
                .mapToObj(i -> i % 50_000 == 7 ? "needle " + i : "line of hay " + i)
                .collect(Collectors.joining("\n"));
        String commit = new Draft()
                .file("large", lines + "\n" + "x".repeat(600_000) + "\nneedle at the end")
                .file("large binary", "\0needle" + "y".repeat(5 << 20))
                .file("late NUL", "z".repeat(8000) + "\0\nneedle\n")
                .push(git, repo);

        assertThat(paged(repo, "/search?q=needle&limit=3&rev=" + commit))
                .hasSize(8)
                .isEqualTo(grep(git, "-F", "needle", commit, ""));
        assertThat(paged(repo, "/search?q=%5Ene%2B&regex=true&limit=4&path=large&rev=" + commit))
                .isEqualTo(grep(git, "-E", "^ne+", commit, "large"));
    }

    @Test
    void noHitIsLostAmongManyFilesWithoutOne() {
        Repo repo = Repo.create(node);
        Draft draft = new Draft();
        IntStream.range(0, 2000)
                .forEach(i -> draft.file(i % 9 + "/file " + i, "hay\n".repeat(i) + (i % 41 == 0 ? "Needle" : "")));
        String commit = draft.push(git, repo);

        assertThat(paged(repo, "/search?q=needle&ignore_case=true&limit=20&rev=" + commit))
                .hasSize(49)
                .isEqualTo(grep(git, "-Fi", "needle", commit, ""));
    }

    @Test
    void aLongLineIsCutBetweenCharactersAndAPageIsBoundedInBytes() {
        Repo repo = Repo.create(node);
        String commit = new Draft()
                .file("a", "x" + "\u00e9".repeat(600) + "end;\nend;\nend\n")
                .file("n".repeat(250), ("y".repeat(1000) + "\n").repeat(1000))
                .push(git, repo);

        repo.get("/search?q=end%3B&rev={}", commit)
                .body("text", contains("x" + "\u00e9".repeat(499), "end;"))
                .body("truncated", contains(true, false));
        assertThat(repo.get("/search?q=y&limit=1000&rev={}", commit).extract().header("Link"))
                .contains("cursor=");
    }

    @Test
    void aCursorStaysWithItsCommitWhichOnlyAPinKeeps() {
        Repo repo = Repo.withDefaultBranch(node, "main");
        Git work = Git.init(node.token());
        String first = work.commit("first", "a", "hit 1\nhit 2\n");
        work.run("push", "--quiet", repo.url(), "main");
        ExtractableResponse<?> page = repo.get("/search?q=hit&limit=1")
                .header("Holdfast-Commit", first)
                .extract();
        node.api()
                .request()
                .header("If-None-Match", page.header("ETag"))
                .get(repo.path("/search?q=hit&limit=1"))
                .then()
                .statusCode(304);

        repo.pin("review", first).statusCode(200);
        git.commits("main", 1);
        git.run("push", "--quiet", "--force", repo.url(), "main");
        repo.prune(0);

        node.api()
                .get(page.header("Link").replaceAll("<(.*)>.*", "$1"))
                .header("Holdfast-Commit", first)
                .body("text", contains("hit 2"));
        assertThat(paged(repo, "/search?q=hit")).isEmpty();
    }

    @Test
    void badInputNamesItsField() {
        TangledHistory history = TangledHistory.shared(0);
        Repo repo = history.repo();
        List.of("rev=main", "q=", "q=a%0Ab", "q=" + "a".repeat(513), "q=%FF&ignore_case=true", "q=%28&regex=true")
                .forEach(query -> invalid(repo.get("/search?" + query), "q"));
        invalid(repo.get("/search?regex=true&q={}", "((a{1000}){1000}){1000}"), "q");
        invalid(repo.get("/search?q=a&regex=perhaps"), "regex");
        problem(repo.get("/search?q=a&rev=absent"), 404, "not_found");
        for (String position : List.of("x", "0@0", "1@", "1@zzzz", "1@0.0.0.0.0.0.0.0")) {
            byte[] key = (history.commits().get(0) + ":" + position).getBytes(UTF_8);
            invalid(
                    repo.get(
                            "/search?q=a&cursor={}",
                            Base64.getUrlEncoder().withoutPadding().encodeToString(key)),
                    "cursor");
        }
    }

    @Test
    @Tag("slow")
    void aFileWithALineBeyondTheLimitIsNamed() {
        Repo repo = Repo.create(node);
        String commit = new Draft().file("one line", "a".repeat(64 << 20)).push(git, repo);

        problem(repo.get("/search?q=b&rev={}", commit), 413, "too_large").body("detail", containsString("one line"));
    }

    private List<String> paged(Repo repo, String url) {
        List<Map<String, Object>> hits = node.api().list(repo.path(url));
        return hits.stream()
                .map(hit -> hit.get("encoded_path") + ":" + hit.get("line") + ":" + hit.get("text"))
                .toList();
    }

    private static List<String> grep(Git git, String options, String query, String revision, String path) {
        String commit = revision.equals("main") ? git.run("rev-parse", revision) : revision;
        String output = git.octets(
                "--literal-pathspecs", "grep", "-znI", options, "-e", query, commit, "--", path.isEmpty() ? "." : path);
        return GIT_HIT.matcher(output)
                .results()
                .map(hit -> encoded(hit.group(1)) + ":" + hit.group(2) + ":"
                        + new String(hit.group(3).getBytes(ISO_8859_1), UTF_8))
                .toList();
    }

    private static String encoded(String octets) {
        return new TreePath(octets).encoded();
    }
}
