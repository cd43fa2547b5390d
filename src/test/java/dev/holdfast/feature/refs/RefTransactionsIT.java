package dev.holdfast.feature.refs;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.hasKey;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RefTransactionsIT {
    private static final String MAIN = "refs/heads/main";

    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);

    @Test
    void aTransactionCreatesMovesAndDeletesInOneGeneration() {
        List<String> shas = repo.pushCommits("main", 2);
        transact(update("refs/heads/hotfix", null, shas.get(0))).statusCode(200);

        int generation = transact(
                        update(MAIN, shas.get(1).toUpperCase(Locale.ROOT), shas.get(0)),
                        update("refs/heads/hotfix/x", "0".repeat(40), shas.get(1)),
                        update("refs/heads/hotfix", shas.get(0), null))
                .statusCode(200)
                .extract()
                .path("generation");

        assertThat(repo.refs()).isEqualTo(Map.of(MAIN, shas.get(0), "refs/heads/hotfix/x", shas.get(1)));
        repo.get("").body("generation", equalTo(generation));
        repo.get("/ref-changes?limit=3").body("generation", contains(generation, generation, generation));
    }

    @Test
    void aConflictNamesTheRefAndItsRealValueAndChangesNothing() {
        List<String> shas = repo.pushCommits("main", 2);

        problem(
                        transact(update("refs/tags/v1", null, shas.get(0)), update(MAIN, shas.get(0), null)),
                        409,
                        "ref_conflict")
                .body("ref", equalTo(MAIN))
                .body("actual_sha", equalTo(shas.get(1)))
                .body("detail", containsString("is at " + shas.get(1)));
        problem(transact(update("refs/heads/gone", shas.get(0), shas.get(1))), 409, "ref_conflict")
                .body("$", hasKey("actual_sha"))
                .body("actual_sha", nullValue());
        problem(transact(update(MAIN + "/below", null, shas.get(0))), 409, "ref_conflict")
                .body("detail", containsString("while refs/heads/main exists"));

        assertThat(repo.refs()).isEqualTo(Map.of(MAIN, shas.get(1)));
    }

    @Test
    void ofRacingTransactionsOneWins() {
        List<String> shas = repo.pushCommits("main", 9);

        List<Integer> statuses = shas.subList(0, 8).stream()
                .map(sha -> CompletableFuture.supplyAsync(
                        () -> transact(update(MAIN, shas.get(8), sha)).extract().statusCode(),
                        task -> new Thread(task).start()))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();

        assertThat(statuses).containsOnly(200, 409).containsOnlyOnce(200);
        assertThat(repo.refs()).containsEntry(MAIN, shas.get(statuses.indexOf(200)));
    }

    @Test
    void aCommitIsCopiedFromTheRepositoryThatIsNamed() {
        Repo fork = Repo.create(node);
        String head = fork.pushCommits("topic", 3).get(2);
        List<Map<String, String>> updates = List.of(update(MAIN, null, head));

        invalid(transact(update(MAIN, null, head)), "updates[0].new_sha");
        problem(
                repo.post("/ref-transactions", Map.of("updates", updates, "from_repository_id", 1L << 40)),
                404,
                "repository_not_found");
        repo.post("/ref-transactions", Map.of("updates", updates, "from_repository_id", fork.id()))
                .statusCode(200);

        assertThat(Git.cloneOf(repo.url(), node.token()).run("rev-list", "--count", head))
                .isEqualTo("3");
    }

    @Test
    void badUpdatesAreRefusedByField() {
        String sha = repo.pushCommits("main", 1).get(0);
        repo.pin("review", sha).statusCode(200);
        Map<String, String> good = update("refs/tags/good", null, sha);

        invalid(repo.post("/ref-transactions", "{}"), "updates");
        invalid(transact(), "updates");
        invalid(repo.post("/ref-transactions", "{\"updates\": [null]}"), "updates[0]");
        for (String name : List.of("main", "refs/heads/a..b", "refs/heads/\0", "refs/tags/good", "refs/keep-around")) {
            invalid(transact(good, update(name, null, sha)), "updates[1].name");
        }
        invalid(transact(good, update("refs/keep-around/" + sha, sha, null)), "updates[1].name");
        invalid(transact(update(MAIN, "abc", sha)), "updates[0].old_sha");
        problem(repo.post("/ref-transactions", Map.of("updates", Collections.nCopies(10_001, good))), 413, "too_large");

        assertThat(repo.refs()).containsOnlyKeys(MAIN);
        repo.get("/pins/" + sha).body("state", equalTo("kept"));
    }

    @Test
    void refsAndTheirHistoryArePagedWithoutTheKeepAroundOnes() {
        List<String> shas = repo.pushCommits("main", 3);
        List<String> tags =
                IntStream.range(10, 35).mapToObj(i -> "refs/tags/é%_" + i).toList();
        repo.post(
                        "/ref-transactions",
                        Map.of(
                                "updates",
                                tags.stream()
                                        .map(tag -> update(tag, null, shas.get(0)))
                                        .toList()))
                .statusCode(200);
        transact(update(MAIN, shas.get(2), shas.get(1))).statusCode(200);
        repo.pin("review", shas.get(0), shas.get(1)).statusCode(200);

        assertThat(list("/refs?limit=7")).hasSize(26).startsWith(Map.of("name", MAIN, "sha", shas.get(1)));
        assertThat(list("/refs?limit=7&prefix={}", "refs/tags/é%_"))
                .map(ref -> ref.get("name"))
                .isEqualTo(tags);
        assertThat(list("/refs?prefix={}", "refs/tags/%")).isEmpty();
        assertThat(list("/refs?limit=1&prefix=refs/keep-around/"))
                .map(ref -> ref.get("sha"))
                .containsExactlyInAnyOrder(shas.get(0), shas.get(1));
        assertThat(list("/ref-changes?limit=7")).hasSize(27).doesNotHaveDuplicates();
        assertThat(list("/ref-changes?limit=1&ref=" + MAIN))
                .map(change -> change.get("old_sha") + " " + change.get("new_sha") + " " + change.get("actor"))
                .containsExactly(shas.get(2) + " " + shas.get(1) + " admin", "null " + shas.get(2) + " admin");
        assertThat(list("/ref-changes?ref=refs/keep-around/" + shas.get(0))).hasSize(1);
        invalid(repo.get("/ref-changes?ref=main"), "ref");
        invalid(repo.get("/ref-changes?cursor=YQ"), "cursor");
    }

    @Test
    void aPushedKeepAroundRefBecomesAPinOwnedByImported() {
        Git git = Git.init(node.token());
        String sha = git.commit("from another server");

        git.run("push", "--quiet", repo.url(), sha + ":refs/keep-around/" + sha);
        repo.prune(0);

        repo.get("/pins/" + sha).body("state", equalTo("kept")).body("owners.owner", contains("imported"));
        assertThat(repo.refs()).isEmpty();
        assertThat(repo.canFetch(sha)).isTrue();
        repo.release("imported");
        repo.prune(0);
        assertThat(repo.canFetch(sha)).isFalse();
    }

    @Test
    void aBlankShaIsRefusedAndDeletesNothing() {
        String sha = repo.pushCommits("main", 1).get(0);

        invalid(transact(update(MAIN, sha, "")), "updates[0].new_sha");
        invalid(transact(Map.of("name", MAIN, "old_sha", sha)), "updates[0].new_sha");
        invalid(transact(Map.of("name", MAIN, "old_sha", sha, "new_sha", false)), "updates[0].new_sha");
        invalid(transact(update("refs/heads/topic", " ", sha)), "updates[0].old_sha");

        assertThat(repo.refs()).isEqualTo(Map.of(MAIN, sha));
    }

    private List<Map<String, Object>> list(String below, Object... values) {
        return node.api().list(repo.path(below), values);
    }

    private ValidatableResponse transact(Object... updates) {
        return repo.post("/ref-transactions", Map.of("updates", List.of(updates)));
    }

    private static Map<String, String> update(String name, String oldSha, String newSha) {
        Map<String, String> update = new HashMap<>(Map.of("name", name));
        update.put("old_sha", oldSha);
        update.put("new_sha", newSha);
        return update;
    }
}
