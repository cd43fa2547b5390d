package dev.holdfast.feature.history.branches;

import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.feature.history.TangledHistory;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every kind of tag reads as it does in Git. */
class TagsIT {
    private static final String TAGGER = "tagger Zo\u00eb <zoe@example.invalid> 1600000000 +0200\n";

    @ParameterizedTest
    @MethodSource("dev.holdfast.feature.history.TangledHistory#all")
    void tagsAreOrderedAndPeeledAsInGit(TangledHistory history) {
        Git git = history.git();
        Repo repo = history.repo();
        Map<String, String> commits = git.run("tag").lines().collect(Collectors.toMap(name -> name, name -> {
            Git.Result peeled = git.attempt("rev-parse", "--quiet", "--verify", "refs/tags/" + name + "^{commit}");
            return peeled.succeeded() ? peeled.out().strip() : "null";
        }));

        Map.of("name", "refname", "latest", "-creatordate").forEach((sort, gitSort) -> {
            String format =
                    "--format=%(refname:lstrip=2) %(objectname) %(if)%(tag)%(then)%(subject) %(taggerdate:iso-strict)%(else)-%(end)";
            List<String> expected = git.run("for-each-ref", "--sort=" + gitSort, format, "refs/tags")
                    .lines()
                    .map(line -> line + " " + commits.get(line.split(" ", 2)[0]))
                    .toList();
            assertThat(repo.node().api().list(repo.path("/tags?limit=4&sort={}"), sort))
                    .map(TagsIT::line)
                    .isEqualTo(expected);
        });
    }

    @Test
    void oddTagsRead() {
        HandmadeRefs made = new HandmadeRefs();
        Repo repo = made.repo;
        String commit = made.commit(1, "Root");
        String signed = tag(
                made,
                commit,
                "commit",
                TAGGER + "\nSigned\n-----BEGIN PGP SIGNATURE-----\n\nc2ln\n-----END PGP SIGNATURE-----\n",
                UTF_8);
        made.push(Map.of(
                "heads/main", commit,
                "tags/light/weight", commit,
                "tags/signed", signed,
                "tags/nested", tag(made, signed, "tag", TAGGER + "\nOuter\n", UTF_8),
                "tags/anonymous", tag(made, commit, "commit", "\nOld\n", UTF_8),
                "tags/silent", tag(made, commit, "commit", TAGGER, UTF_8),
                "tags/tree", tag(made, made.emptyTree, "tree", TAGGER + "\nA tree\n", UTF_8),
                "tags/bare-tree", made.emptyTree,
                "tags/latin", tag(made, commit, "commit", TAGGER + "\nd\u00e9j\u00e0\n", StandardCharsets.ISO_8859_1),
                "tags/japanese",
                        tag(
                                made,
                                commit,
                                "commit",
                                TAGGER + "encoding EUC-JP\n\n\u65e5\u672c\n",
                                Charset.forName("EUC-JP"))));

        repo.get("/tags/light%2Fweight")
                .header("Holdfast-Commit", commit)
                .body(
                        "sha",
                        equalTo(commit),
                        "commit_sha",
                        equalTo(commit),
                        "message",
                        nullValue(),
                        "tagger",
                        nullValue());
        repo.get("/tags/signed")
                .body(
                        "sha",
                        equalTo(signed),
                        "message",
                        equalTo("Signed\n"),
                        "truncated",
                        equalTo(false),
                        "pruned",
                        equalTo(false))
                .body(
                        "tagger",
                        equalTo(Map.of(
                                "name",
                                "Zo\u00eb",
                                "email",
                                "zoe@example.invalid",
                                "date",
                                "2020-09-13T14:26:40+02:00")));
        repo.get("/tags/nested").body("commit_sha", equalTo(commit), "message", equalTo("Outer\n"));
        repo.get("/tags/anonymous").body("message", equalTo("Old\n"), "tagger", nullValue());
        repo.get("/tags/silent").body("message", equalTo(""));
        repo.get("/tags/tree").body("commit_sha", nullValue(), "message", equalTo("A tree\n"));
        repo.get("/tags/bare-tree").body("sha", equalTo(made.emptyTree), "commit_sha", nullValue());
        repo.get("/tags/latin").body("message", equalTo("d\u00e9j\u00e0\n"), "tagger.name", equalTo("Zo\u00eb"));
        repo.get("/tags/japanese").body("message", equalTo("\u65e5\u672c\n"));
        assertThat(made.column("name", "/tags?prefix=si")).containsExactly("signed", "silent");
        assertThat(made.column("name", "/tags?sort=latest")).endsWith("light/weight", "anonymous", "bare-tree");
        made.revalidate("/tags/signed", made.etag("/tags/signed")).statusCode(304);
        problem(repo.get("/tags/main"), 404, "not_found");
    }

    @Test
    void aHugeMessageIsTruncatedAndEndsThePage() {
        HandmadeRefs made = new HandmadeRefs();
        String commit = made.commit(1, "Root");
        String huge = tag(made, commit, "commit", TAGGER + "\n" + "\u65e5".repeat(2_000_000), UTF_8);
        made.push(Map.of("heads/main", commit, "tags/a", huge, "tags/b", commit));

        List<Map<String, Object>> page =
                made.repo.get("/tags").extract().jsonPath().getList("$");

        assertThat(page).hasSize(1);
        assertThat(page.get(0)).containsEntry("truncated", true).containsEntry("commit_sha", commit);
        assertThat("\u65e5".repeat(256 << 10).equals(page.get(0).get("message")))
                .isTrue();
        assertThat(made.column("name", "/tags?sort=latest")).containsExactly("a", "b");
    }

    private static String tag(HandmadeRefs made, String object, String type, String rest, Charset encoding) {
        return made.git
                .writeObject("tag", ("object " + object + "\ntype " + type + "\ntag name\n" + rest).getBytes(encoding))
                .name();
    }

    private static String line(Map<String, Object> tag) {
        String annotation = tag.get("tagger") instanceof Map<?, ?> tagger
                ? tag.get("message").toString().strip() + " " + tagger.get("date")
                : "-";
        return tag.get("name") + " " + tag.get("sha") + " " + annotation + " " + tag.get("commit_sha");
    }
}
