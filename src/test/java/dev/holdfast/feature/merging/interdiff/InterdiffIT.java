package dev.holdfast.feature.merging.interdiff;

import static dev.holdfast.feature.merging.interdiff.Rebased.lines;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.history.diff.ChangeRow;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class InterdiffIT {
    private static final String A = lines("a");
    private static final String B = lines("b");

    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);
    private final Git git = Git.init(node.token(), "--bare");

    /** For a long run, set {@code -Dinterdiff.seeds}. */
    @Test
    void theChangesAreThoseThatGitFindsFromItsOwnReplay() {
        int seeds = Integer.getInteger("interdiff.seeds", 20);
        String commands = IntStream.range(0, seeds)
                .mapToObj(seed -> Rebased.random(seed).commands("s" + seed))
                .collect(Collectors.joining());
        git.pipe(commands.getBytes(UTF_8), "fast-import", "--quiet");
        git.run("push", "--quiet", "--all", repo.url());

        int withConflicts = 0;
        for (int seed = 0; seed < seeds; seed++) {
            withConflicts += compareWithGit("s" + seed) ? 1 : 0;
        }
        assertThat(withConflicts).isBetween(1, seeds - 1);
    }

    @Test
    void aPureRebaseIsEmptyThoughUpstreamEditedAndRenamedTheSameFiles() {
        push(new Rebased(
                Map.of("a", A, "b", B),
                Map.of("a", edited(A, 2), "b", edited(B, 2)),
                Map.of("a", edited(A, 15), "moved/b", edited(B, 15), "c", "c\n"),
                Map.of("a", edited(edited(A, 15), 2), "moved/b", edited(edited(B, 15), 2), "c", "c\n")));

        assertThat(changes("v", "")).isEmpty();
        // The target branch's tip serves as both bases, though the old head does not descend from it.
        assertThat(node.api().list(repo.path(url("v").replace("=v/old_base", "=v/new_base"))))
                .isEmpty();
    }

    @Test
    void everyConflictShowsHowTheAuthorResolvedIt() {
        push(new Rebased(
                Map.of("text", "base\n", "binary", "\0base", "kept", A, "restored", B, "clean", "1\n"),
                Map.of("text", "author\n", "binary", "\0author", "kept", edited(A, 1), "clean", "2\n"),
                Map.of("text", "upstream\n", "binary", "\0upstream", "restored", edited(B, 1), "clean", "1\n"),
                Map.of(
                        "text",
                        "both\n",
                        "binary",
                        "\0upstream",
                        "kept",
                        edited(A, 1),
                        "restored",
                        edited(B, 1),
                        "clean",
                        "3\n")));

        List<Map<String, Object>> changes = changes("v", "&patch=true&limit=2");

        assertThat(changes)
                .extracting("path", "status", "conflicted")
                .containsExactly(
                        tuple("binary", "modified", true),
                        tuple("clean", "modified", false),
                        tuple("kept", "added", true),
                        tuple("restored", "added", true),
                        tuple("text", "modified", true));
        assertThat(changes.get(0)).containsEntry("old_sha", git.run("rev-parse", "v/old_head:binary"));
        assertThat(changes.get(4))
                .containsEntry(
                        "patch",
                        "@@ -1,5 +1 @@\n-<<<<<<< ours\n-upstream\n-=======\n-author\n->>>>>>> theirs\n+both\n");
        assertThat(changes("v", "&path=kept")).extracting("path").containsExactly("kept");
    }

    @Test
    void versionsThatOnlyPinsKeepAreReadAsChangesAreAndNothingIsStored() throws IOException {
        push(new Rebased(
                Map.of("a", A, "b", B),
                Map.of("a", edited(A, 2), "b", B),
                Map.of("a", edited(A, 15), "b", B),
                Map.of("a", edited(edited(A, 15), 3), "b", B.replace(" ", "  "))));
        String oldHead = git.run("rev-parse", "v/old_head");
        repo.pin("review", oldHead).statusCode(200);
        repo.deleteBranch("v/old_head");
        repo.prune(0);
        List<Path> stored = storedFiles();
        String url = repo.path(url("v").replace("v/old_head", oldHead));

        assertThat(node.api().list(url + "&limit=1")).extracting("path").containsExactly("a", "b");
        List<Map<String, Object>> changes = node.api().list(url + "&ignore_whitespace=true&patch=true");
        assertThat(changes).extracting("path", "additions", "deletions").containsExactly(tuple("a", 2, 2));
        assertThat((String) changes.get(0).get("patch"))
                .contains("-a line 2. edited")
                .doesNotContain("line 15");
        String etag = node.api()
                .get(url)
                .header("Holdfast-Commit", git.run("rev-parse", "v/new_head"))
                .extract()
                .header("ETag");
        node.api()
                .request()
                .urlEncodingEnabled(false)
                .header("If-None-Match", etag)
                .get(url)
                .then()
                .statusCode(304);

        repo.get("/blobs/" + changes.get(0).get("old_sha")).statusCode(404);
        assertThat(storedFiles()).isEqualTo(stored);
    }

    @Test
    void aRevisionThatIsAbsentUnknownOrUnrelatedIsNamed() {
        Rebased.random(1).write(git, "other");
        push(Rebased.random(0));

        invalid(repo.get(url("v").replace("old_base=v/old_base&", "")), "old_base");
        problem(repo.get(url("v").replace("v/old_head", "nowhere")), 404, "not_found")
                .body("field", equalTo("old_head"));
        invalid(repo.get(url("v").replace("v/new_base", "other/new_base")), "new_base");
    }

    /** Tells whether the replay had conflicts. */
    private boolean compareWithGit(String name) {
        // Git puts the names that it is given into the markers.
        git.pipe(
                "update refs/heads/ours %1$s/new_base\nupdate refs/heads/theirs %1$s/old_head\n"
                        .formatted(name)
                        .getBytes(UTF_8),
                "update-ref",
                "--stdin");
        List<String> merged = git.attempt(
                        "-c",
                        "merge.directoryRenames=false",
                        "merge-tree",
                        "--write-tree",
                        "--name-only",
                        "--no-messages",
                        "ours",
                        "theirs")
                .out()
                .lines()
                .toList();
        List<String> conflicts = merged.subList(1, merged.size());
        List<ChangeRow> expected = ChangeRow.ofGit(git, merged.get(0), name + "/new_head");
        List<Map<String, Object>> changes = changes(name, "");

        assertThat(changes.stream().map(ChangeRow::of).filter(expected::contains))
                .as(name)
                .isEqualTo(expected);
        for (Map<String, Object> change : changes) {
            ChangeRow row = ChangeRow.of(change);
            boolean conflicted = conflicts.contains(row.path()) || conflicts.contains(row.oldPath());
            assertThat(change).as(name).containsEntry("conflicted", conflicted);
            assertThat(conflicted || expected.contains(row))
                    .as("%s: %s is a conflict, or Git has it", name, row)
                    .isTrue();
        }
        return !conflicts.isEmpty();
    }

    private void push(Rebased versions) {
        versions.write(git, "v");
        git.run("push", "--quiet", "--all", repo.url());
    }

    private List<Map<String, Object>> changes(String name, String query) {
        return node.api().list(repo.path(url(name) + query));
    }

    private List<Path> storedFiles() throws IOException {
        try (Stream<Path> files = Files.walk(repo.directory().resolve("objects"))) {
            return files.sorted().toList();
        }
    }

    private static String url(String name) {
        return "/interdiff?old_base=%1$s/old_base&old_head=%1$s/old_head&new_base=%1$s/new_base&new_head=%1$s/new_head"
                .formatted(name);
    }

    private static String edited(String text, int line) {
        return text.replace(" line " + line + ".", " line " + line + ". edited");
    }
}
