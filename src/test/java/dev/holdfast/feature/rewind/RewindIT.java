package dev.holdfast.feature.rewind;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.path.json.JsonPath;
import io.restassured.response.ValidatableResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Changes are written as {@code topic 1>2}: the branch, and the numbers of its old and its new commit. A dash stands for none. */
class RewindIT {
    private static final Node NODE = Node.shared();
    private static final Git GIT = Git.init(NODE.token());
    private static final List<String> COMMITS = GIT.commits("main", 5);
    private static final Api AGENT = token(Map.of("name", "agent", "scope", "write"));
    private static final Api HUMAN = token(Map.of("name", "human", "scope", "write"));

    private final Repo repo = Repo.create(NODE);

    @BeforeEach
    void pushMain() {
        GIT.run("push", "--quiet", repo.url(), "main");
    }

    @Test
    void everyRefGoesBackInOneTransactionAndTheRewindCanBeRewound() {
        change(HUMAN, "gone ->1", "a ->1", "b/c ->2", "same ->1");
        Map<String, String> before = repo.refs();
        String to = now();
        change(
                AGENT,
                "main 4>0",
                "gone 1>-",
                "new ->2",
                "a 1>-",
                "a/b ->3",
                "b/c 2>-",
                "b ->3",
                "same 1>2",
                "brief ->1");
        change(HUMAN, "main 0>1", "same 2>1", "brief 1>-");
        Map<String, String> after = repo.refs();
        int generation = generation();
        String beforeRewind = now();

        String foretold = rewind(Map.of("to", to, "dry_run", true))
                .statusCode(200)
                .extract()
                .asString();
        assertThat(generation()).isEqualTo(generation);
        ValidatableResponse answer = rewind(Map.of("to", to));

        assertThat(answer.extract().asString()).isEqualTo(foretold);
        assertThat(outcome(answer))
                .containsExactly("a ->1", "a/b 3>-", "b 3>-", "b/c ->2", "gone ->1", "main 1>4", "new 2>-");
        assertThat(repo.refs()).isEqualTo(before);
        assertThat(generation()).isEqualTo(generation + 1);
        repo.get("/ref-changes").body("[0].actor", equalTo("admin"));

        rewind(Map.of("to", beforeRewind)).statusCode(200);
        assertThat(repo.refs()).isEqualTo(after);
    }

    @Test
    void undoingOneActorLosesNobodyElsesWork() {
        change(HUMAN, "own ->0", "before ->0", "after ->0", "between ->0", "again ->0", "theirs ->0", "a ->0", "x ->0");
        String to = now();
        change(HUMAN, "before 0>1", "theirs 0>1");
        change(AGENT, "own 0>1", "before 1>2", "after 0>1", "between 0>1", "again 0>1", "a 0>-", "x 0>-", "made ->1");
        change(HUMAN, "after 1>2", "between 1>2", "again 1>0", "a/b ->2", "x/y ->2");
        change(AGENT, "own 1>2", "between 2>3", "again 0>3", "x/y 2>-");

        ValidatableResponse answer = rewind(Map.of("to", to, "actor", "agent"));

        assertThat(outcome(answer))
                .containsExactly(
                        "again 3>0",
                        "before 2>1",
                        "made 1>-",
                        "own 2>0",
                        "x/y ->2",
                        "a: name_clash",
                        "after: moved_by_other",
                        "between: moved_by_other",
                        "x: name_clash");
        assertThat(repo.refs())
                .containsEntry("refs/heads/before", COMMITS.get(1))
                .containsEntry("refs/heads/theirs", COMMITS.get(1))
                .containsEntry("refs/heads/between", COMMITS.get(3));

        String detail = answer.extract().path("skipped[2].detail");
        assertThat(detail).startsWith("refs/heads/between was changed by human at ");
        String humansChange = detail.replaceFirst(".* at (.*), who .*", "$1");
        assertThat(outcome(rewind(Map.of("to", humansChange, "actor", "agent", "prefix", "refs/heads/between"))))
                .containsExactly("between 3>2");
    }

    @Test
    void aPrefixLimitsTheRefsAndPinsStay() {
        change(HUMAN, "a/b ->0");
        String to = now();
        change(AGENT, "a/b 0>-", "a ->1", "a_/c ->1", "main 4>3");
        repo.pin("reviewer", COMMITS.get(2)).statusCode(200);

        assertThat(outcome(rewind(Map.of("to", to, "prefix", "refs/heads/a/")))).containsExactly("a/b: name_clash");
        assertThat(outcome(rewind(Map.of("to", to, "prefix", "refs/heads/a_")))).containsExactly("a_/c 1>-");
        assertThat(outcome(rewind(Map.of("to", to)))).containsExactly("a 1>-", "a/b ->0", "main 3>4");
        repo.get("/pins/" + COMMITS.get(2)).body("state", equalTo("kept"));
    }

    @Test
    void aPrunedValueAndTheDefaultBranchAreSkippedAndNamed() {
        change(HUMAN, "old ->0");
        String to = now();
        change(AGENT, "main 4>1", "old 0>-", "old/new ->1", "other ->1");
        repo.patch(Map.of("default_branch", "old/new")).statusCode(200);
        repo.prune(0);

        List<String> foretold = outcome(rewind(Map.of("to", to, "dry_run", true)));

        assertThat(outcome(rewind(Map.of("to", to))))
                .isEqualTo(foretold)
                .containsExactly("other 1>-", "main: pruned", "old: name_clash", "old/new: default_branch");
    }

    @Test
    void aRefThatMovesWhileTheCallRunsFailsAllOfIt() throws SQLException {
        String to = now();
        change(AGENT, "one ->1", "two ->1");
        CompletableFuture<ValidatableResponse> rewind;
        try (Connection lock = NODE.stores().connect();
                Statement sql = lock.createStatement()) {
            // The rewind plans without this lock, and then waits for it in Commit.
            lock.setAutoCommit(false);
            sql.execute("SELECT FROM repositories WHERE id = " + repo.id() + " FOR UPDATE");
            rewind = CompletableFuture.supplyAsync(
                    () -> rewind(Map.of("to", to, "actor", "agent")), task -> new Thread(task).start());
            await().pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(10)).until(() -> blocksAnother(sql));
            sql.execute("UPDATE refs SET sha = '%s' WHERE repository_id = %d AND name = 'refs/heads/two'"
                    .formatted(COMMITS.get(2), repo.id()));
            lock.commit();
        }

        problem(rewind.join(), 409, "ref_conflict").body("ref", equalTo("refs/heads/two"));
        repo.get("/refs?prefix=refs/heads/one").body("[0].sha", equalTo(COMMITS.get(1)));
        NODE.api().delete(repo.path("")).statusCode(204);
    }

    @Test
    void aRuleOrATokensRefsRefuseTheWholeRewindAndItsDryRun() {
        change(AGENT, "main 4>2");
        String beforeFastForward = now();
        change(AGENT, "main 2>3", "one ->1");
        String rules = "[{\"pattern\": \"refs/heads/main\", \"deny\": [\"force\"], \"unless_scope\": \"admin\"}]";
        NODE.api()
                .request()
                .contentType("application/json")
                .body(rules)
                .put(repo.path("/rules"))
                .then()
                .statusCode(200);

        Api limited = token(Map.of("name", "limited", "scope", "write", "refs", List.of("refs/heads/main")));

        for (boolean dryRun : List.of(true, false)) {
            Map<String, ?> ofOne = Map.of("to", beforeFastForward, "prefix", "refs/heads/one", "dry_run", dryRun);
            problem(limited.post(repo.path("/rewind"), ofOne), 403, "ref_denied");
            problem(
                            HUMAN.post(repo.path("/rewind"), Map.of("to", beforeFastForward, "dry_run", dryRun)),
                            403,
                            "ref_denied")
                    .body("ref", equalTo("refs/heads/main"));
        }
        assertThat(outcome(rewind(Map.of("to", beforeFastForward)))).containsExactly("main 3>2", "one 1>-");
    }

    @Test
    void aKeyGetsItsFirstAnswerEvenIfThatChangedNothing() {
        Map<String, Object> body = Map.of("to", now());
        String idle = UUID.randomUUID().toString();
        String key = UUID.randomUUID().toString();
        assertThat(outcome(keyed(idle, body))).isEmpty();
        change(AGENT, "one ->1");

        assertThat(outcome(keyed(idle, body))).isEmpty();
        assertThat(outcome(keyed(key, Map.of("to", body.get("to"), "dry_run", true))))
                .containsExactly("one 1>-");
        String first = keyed(key, body).statusCode(200).extract().asString();
        change(AGENT, "one ->2");

        assertThat(keyed(key, body).extract().asString()).isEqualTo(first);
        problem(keyed(key, Map.of("to", now())), 409, "idempotency_key_reused");
        assertThat(repo.refs()).containsEntry("refs/heads/one", COMMITS.get(2));
    }

    @Test
    void badRequestsAreRefusedWithTheirCause() {
        String to = now();
        invalid(rewind(Map.of()), "to");
        invalid(rewind(Map.of("to", "yesterday")), "to");
        invalid(rewind(Map.of("to", Instant.now().plusSeconds(60).toString())), "to")
                .body("detail", containsString("future"));
        invalid(rewind(Map.of("to", to, "actor", "")), "actor");
        for (String prefix : List.of("", "agent/", "refs/heads/*", "refs/keep-around/")) {
            invalid(rewind(Map.of("to", to, "prefix", prefix)), "prefix");
        }
        problem(rewind(Map.of("to", "2001-01-01T00:00:00Z")), 409, "invalid_state")
                .body("field", equalTo("to"));
        NODE.stores().sql("UPDATE repositories SET log_floor_at = now() WHERE id = ?", repo.id());
        problem(rewind(Map.of("to", to)), 409, "invalid_state");
        problem(NODE.api().post("/repositories/999999999/rewind", Map.of("to", to)), 404, "repository_not_found");
        Api reader = token(Map.of("name", "reader", "scope", "read"));
        problem(reader.post(repo.path("/rewind"), Map.of("to", now(), "dry_run", true)), 403, "forbidden");
    }

    @Test
    void tooManyRefsAreRefusedButAnActorsFewAmongThemAreNot() {
        String to = now();
        change(AGENT, "one ->1");
        NODE.stores().sql("""
                INSERT INTO ref_log (repository_id, generation, step, name, new_sha, actor)
                SELECT ?, 2, 1 + n, 'refs/tags/' || n, ?, 'human' FROM generate_series(1, 10000) n""", repo.id(), COMMITS.get(0));

        problem(rewind(Map.of("to", to)), 413, "too_large").body("detail", containsString("10000"));
        assertThat(outcome(rewind(Map.of("to", to, "actor", "agent", "dry_run", true))))
                .containsExactly("one 1>-");
        NODE.api().delete(repo.path("")).statusCode(204);
    }

    private static boolean blocksAnother(Statement sql) throws SQLException {
        try (var rows = sql.executeQuery(
                "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))")) {
            return rows.next();
        }
    }

    private static Api token(Map<String, ?> body) {
        return NODE.api()
                .as(NODE.api().post("/tokens", body).statusCode(201).extract().path("token"));
    }

    private static String now() {
        return Instant.now().toString();
    }

    private int generation() {
        return repo.get("").extract().path("generation");
    }

    private ValidatableResponse rewind(Map<String, ?> body) {
        return repo.post("/rewind", body);
    }

    private ValidatableResponse keyed(String key, Map<String, ?> body) {
        return NODE.api()
                .request()
                .header("Idempotency-Key", key)
                .contentType("application/json")
                .body(body)
                .post(repo.path("/rewind"))
                .then();
    }

    private void change(Api actor, String... changes) {
        List<Map<String, String>> updates =
                Stream.of(changes).map(RewindIT::update).toList();
        actor.post(repo.path("/ref-transactions"), Map.of("updates", updates)).statusCode(200);
    }

    private static Map<String, String> update(String change) {
        String[] parts = change.split("[ >]", 3);
        Map<String, String> update = new HashMap<>(Map.of("name", "refs/heads/" + parts[0]));
        update.put("old_sha", commit(parts[1]));
        update.put("new_sha", commit(parts[2]));
        return update;
    }

    /** The updates, and then the skipped branches with their reasons. */
    private static List<String> outcome(ValidatableResponse answer) {
        JsonPath json = answer.statusCode(200).extract().jsonPath();
        List<String> lines = new ArrayList<>();
        for (Map<String, String> update : json.<Map<String, String>>getList("updates")) {
            lines.add(update.get("name") + " " + number(update.get("old_sha")) + ">" + number(update.get("new_sha")));
        }
        for (Map<String, String> skipped : json.<Map<String, String>>getList("skipped")) {
            lines.add(skipped.get("name") + ": " + skipped.get("reason"));
        }
        return lines.stream().map(line -> line.replace("refs/heads/", "")).toList();
    }

    private static String commit(String number) {
        return number.equals("-") ? null : COMMITS.get(Integer.parseInt(number));
    }

    private static String number(String commit) {
        return commit == null ? "-" : Integer.toString(COMMITS.indexOf(commit));
    }
}
