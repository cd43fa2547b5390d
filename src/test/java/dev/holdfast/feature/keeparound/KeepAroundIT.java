package dev.holdfast.feature.keeparound;

import static dev.holdfast.feature.keeparound.Calls.generation;
import static dev.holdfast.feature.keeparound.Calls.mode;
import static dev.holdfast.feature.keeparound.Calls.outcomes;
import static dev.holdfast.feature.keeparound.Calls.pin;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsInAnyOrder;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests, owners and releases on a healthy node. */
class KeepAroundIT {
    private final Node node = Node.shared();
    private final Api api = node.api();
    private final Repo repo = Repo.create(node);
    private final List<String> shas = repo.pushCommits("main", 3);
    private final String sha = shas.get(0);

    @Test
    void eachPairHasItsOwnResult() {
        String path = "forks/" + UUID.randomUUID();
        Repo empty = Repo.create(node, Map.of("relative_path", path));
        outcomes(repo.pin("a", shas.get(1)), "written");

        var reply = api.post(
                "/keep-around",
                Map.of(
                        "repositories",
                                List.of(
                                        Map.of("id", repo.id()),
                                        Map.of("relative_path", path),
                                        Map.of("relative_path", path + "/none")),
                        "shas", shas.subList(0, 2)));

        outcomes(
                reply,
                "written",
                "already_kept",
                "commit_missing",
                "commit_missing",
                "repository_missing",
                "repository_missing");
        reply.body("results[0]", equalTo(Map.of("repository_id", (int) repo.id(), "sha", sha, "outcome", "written")))
                .body("results[2].repository_id", equalTo((int) empty.id()))
                .body("results[2].relative_path", equalTo(path))
                .body("results[4].repository_id", nullValue())
                .body("results[4].relative_path", equalTo(path + "/none"));
        repo.get("/pins/" + sha).body("state", equalTo("kept")).body("owners.owner", contains("default"));
    }

    @Test
    void oneRepositorysFailureLeavesTheOthersResultsTrue() {
        Repo paused = Repo.create(node);
        mode(paused, "paused");

        pin(repo, sha, Map.of("repositories", List.of(Map.of("id", paused.id()), Map.of("id", repo.id()))))
                .statusCode(202)
                .body("results.outcome", contains("pending", "written"))
                .body("unwritten_shas", contains(sha));
        api.delete(paused.path("")).statusCode(204);
    }

    @Test
    void repeatedShasCountOnceAndBlankOnesAreSkipped() {
        outcomes(
                pin(
                        repo,
                        sha,
                        Map.of(
                                "shas",
                                Arrays.asList(null, "", "0".repeat(40), sha.toUpperCase(Locale.ROOT), sha + "\n"))),
                "written");
        pin(repo, "0".repeat(40), Map.of()).statusCode(200).body("results", empty());
    }

    @Test
    void anObjectThatIsNoCommitIsMissing() {
        outcomes(repo.pin("a", repo.get("/commits/" + sha).extract().<String>path("tree")), "commit_missing");
    }

    @Test
    void fourIdenticalRequestsMakeOneWrite() {
        List<CompletableFuture<String>> replies = Stream.generate(() -> CompletableFuture.supplyAsync(
                        () -> repo.pin("a", sha).statusCode(200).extract().<String>path("results[0].outcome"),
                        task -> new Thread(task).start()))
                .limit(4)
                .toList();

        assertThat(replies.stream().map(CompletableFuture::join))
                .containsExactlyInAnyOrder("written", "already_kept", "already_kept", "already_kept");
        assertThat(generation(repo)).isEqualTo(2);
    }

    /** After a streak of new pins, a node no longer looks up whether the next commit has one. */
    @ParameterizedTest
    @ValueSource(strings = {"kept", "released", "missing", "paused"})
    void aStreakOfNewPinsChangesNoOutcome(String next) throws IOException {
        List<String> streak = repo.pushCommits("streak", NewPinStreaks.STREAK + 2);
        String first = streak.get(0);
        // These calls are quick enough to follow each other within the second for which a streak is remembered.
        try (Wire wire = new Wire(node)) {
            for (String each : streak) {
                assertThat(pinOver(wire, "owner-" + each, each)).isEqualTo("written");
            }
            switch (next) {
                case "kept" -> assertThat(pinOver(wire, "b", first)).isEqualTo("already_kept");
                case "missing" -> assertThat(pinOver(wire, "b", "1".repeat(40))).isEqualTo("commit_missing");
                case "released" -> {
                    wire.call("DELETE", repo.path("/pins?owner=owner-" + first), null)
                            .expect(204);
                    assertThat(pinOver(wire, "b", first)).isEqualTo("written");
                    repo.get("/pins/" + first).body("owners.owner", contains("b"));
                }
                default -> {
                    wire.call("PATCH", repo.path(""), Map.of("keep_around_mode", "paused"))
                            .expect(200);
                    assertThat(pinOver(wire, "b", first)).isEqualTo("already_kept");
                    assertThat(pinOver(wire, "b", sha)).isEqualTo("pending");
                }
            }
        }
        await().until(() -> OnDisk.refs(repo.directory())
                .keySet()
                .containsAll(
                        streak.stream().map(each -> "refs/keep-around/" + each).toList()));
    }

    @Test
    void aPinDoesNotUndoAChangeOfTheDefaultBranchOnDisk() throws IOException {
        repo.pushCommits("trunk", 1);
        try (Wire wire = new Wire(node)) {
            pinOver(wire, "a", shas.get(0));
            wire.call("PATCH", repo.path(""), Map.of("default_branch", "trunk")).expect(200);
            pinOver(wire, "a", shas.get(1));
        }

        await().until(() -> OnDisk.refs(repo.directory()).containsKey("refs/keep-around/" + shas.get(1)));
        await().until(() -> OnDisk.head(repo.directory()).equals("refs/heads/trunk"));
    }

    @Test
    void tenThousandPairsAreTakenAndOneMoreIsRefused() {
        List<String> many =
                IntStream.rangeClosed(1, 10_001).mapToObj("%040x"::formatted).toList();

        problem(pin(repo, sha, Map.of("shas", many)), 413, "too_large");
        String reply = pin(repo, sha, Map.of("shas", many.subList(0, 10_000)))
                .statusCode(200)
                .extract()
                .asString();

        assertThat(Pattern.compile("commit_missing").matcher(reply).results().count())
                .isEqualTo(10_000);
        repo.get("/pins").body("$", empty());
    }

    @Test
    void badInputNamesItsFieldAndChangesNothing() {
        invalid(api.post("/keep-around", Map.of("shas", shas)), "repositories");
        invalid(api.post("/keep-around", Map.of("repositories", List.of(Map.of("id", repo.id())))), "shas");
        refused("repositories", List.of(), "repositories");
        refused("repositories", List.of(Map.of()), "repositories[0]");
        refused("repositories", List.of(Map.of("id", repo.id(), "relative_path", "a")), "repositories[0]");
        refused(
                "repositories",
                List.of(Map.of("id", repo.id()), Map.of("relative_path", "../a")),
                "repositories[1].relative_path");
        refused("shas", List.of(sha, sha.substring(0, 7)), "shas[1]");
        refused("shas", sha, "shas");
        refused("owner", "", "owner");
        refused("owner", "a\0b", "owner");
        refused("owner", "a".repeat(256), "owner");
        refused("source", "a\nb", "source");
        refused("expires_at", "9999-12-31T23:59:59-05:00", "expires_at");
        refused("expires_at", "tomorrow", "expires_at");
        refused("ownr", "a", "ownr");
        problem(pin(repo, sha, Map.of("from_repository_id", 999_999_999)), 404, "repository_not_found");
        invalid(api.patch("/settings", Map.of("keep_around_mode", "never")), "keep_around_mode");
        invalid(repo.get("/pins/abc"), "sha");

        repo.get("/pins").body("$", empty());
    }

    @Test
    void aReleaseThatIsNotExactReleasesNothing() {
        outcomes(repo.pin("a", sha), "written");

        invalid(api.delete(repo.path("/pins?sha=" + sha)), "owner");
        invalid(api.delete(repo.path("/pins?owner=a&sha=")), "sha");
        invalid(api.delete(repo.path("/pins?owner=a&shas=" + sha)), "shas");
        repo.release("nobody");

        repo.get("/pins").body("sha", contains(sha));
    }

    @Test
    void theRefGoesWithTheLastOwner() {
        String owner = "merge request/42 ü'&";
        outcomes(repo.pin(owner, shas.toArray(String[]::new)), "written", "written", "written");
        outcomes(repo.pin("b", sha), "already_kept");
        repo.deleteBranch("main");
        assertThat(api.list(repo.path("/pins?limit=2&owner={}"), owner))
                .extracting(pin -> pin.get("sha"))
                .isEqualTo(shas.stream().sorted().toList());

        api.delete(repo.path("/pins?owner={}&sha={}"), owner, shas.get(2)).statusCode(204);
        repo.get("/pins").body("sha", containsInAnyOrder(sha, shas.get(1)));
        repo.release(owner);
        repo.prune(0);
        repo.get("/pins")
                .body("sha", contains(sha))
                .body("[0].owners.owner", contains("b"))
                .body("[0].owners.source", contains("test"));
        assertThat(repo.canFetch(sha)).isTrue();
        assertThat(repo.canFetch(shas.get(1))).isFalse();

        repo.release("b");
        repo.prune(0);
        problem(repo.get("/pins/" + sha), 404, "not_found");
        assertThat(repo.canFetch(sha)).isFalse();
    }

    @Test
    @Tag("slow")
    void anOwnerExpiresUnlessItAsksAgain() {
        Map<String, Object> brief = Map.of(
                "owner",
                "brief",
                "shas",
                shas,
                "expires_at",
                Instant.now().plusSeconds(3).toString());
        outcomes(pin(repo, sha, brief), "written", "written", "written");
        outcomes(repo.pin("lasting", sha), "already_kept");
        repo.pin("brief", shas.get(1)).statusCode(200);

        await().untilAsserted(() -> repo.get("/pins").body("sha", containsInAnyOrder(sha, shas.get(1))));

        repo.get("/pins/" + sha).body("owners.owner", contains("lasting"));
        repo.get("/pins/" + shas.get(1)).body("owners.expires_at", contains(nullValue()));
    }

    @Test
    void aPushedKeepAroundRefBecomesAnImportedPin() {
        Git git = Git.init(node.token());
        String pushed = git.commit("old");

        git.run("push", "--quiet", repo.url(), pushed + ":refs/keep-around/" + pushed);

        repo.get("/pins/" + pushed).body("state", equalTo("kept")).body("owners.owner", contains("imported"));
    }

    @Test
    void toALimitedTokenOtherRepositoriesAreMissing() {
        Repo own = Repo.create(node);
        Api limited = api.as(
                api.post("/tokens", Map.of("name", "limited", "scope", "write", "repository_ids", List.of(own.id())))
                        .extract()
                        .path("token"));

        outcomes(
                limited.post(
                        "/keep-around", Map.of("repositories", List.of(Map.of("id", repo.id())), "shas", List.of(sha))),
                "repository_missing");
        problem(
                limited.post(
                        "/keep-around",
                        Map.of(
                                "repositories",
                                List.of(Map.of("id", own.id())),
                                "shas",
                                List.of(sha),
                                "from_repository_id",
                                repo.id())),
                404,
                "repository_not_found");
        problem(limited.get(repo.path("/pins")), 404, "repository_not_found");
        problem(limited.delete(repo.path("/pins?owner=a")), 404, "repository_not_found");
    }

    @Test
    void aPinWhoseExpiryHasPassedIsAcceptedAndExpires() {
        outcomes(pin(repo, sha, Map.of("expires_at", "2001-01-01T00:00:00Z")), "written");

        await().untilAsserted(() -> problem(repo.get("/pins/" + sha), 404, "not_found"));
    }

    private String pinOver(Wire wire, String owner, String commit) throws IOException {
        Map<String, Object> body =
                Map.of("repositories", List.of(Map.of("id", repo.id())), "shas", List.of(commit), "owner", owner);
        return wire.call("POST", "/keep-around", body)
                .json()
                .at("/results/0/outcome")
                .asText();
    }

    private void refused(String key, Object value, String field) {
        invalid(pin(repo, sha, Map.of(key, value)), field);
    }
}
