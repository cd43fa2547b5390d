package dev.holdfast.feature.rules;

import static dev.holdfast.feature.rules.RuledRepo.MAIN;
import static dev.holdfast.feature.rules.RuledRepo.update;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RulesIT {
    private static final String NO_FORCE = "[{'pattern': 'refs/*', 'deny': ['force', 'delete']}]";

    private final RuledRepo ruled = new RuledRepo();
    private final Repo repo = ruled.repo;
    private final Git git = ruled.git;
    private final String first = ruled.commits.get(0);
    private final String tip = ruled.commits.get(2);

    @Test
    void rulesAreReplacedAsAWholeByAnAdminAndGoWithTheirRepository() {
        assertThat(ruled.call("GET", "/rules", null).expect(200).json()).isEmpty();
        ruled.putRules(NO_FORCE);
        String stored = ruled.call("PUT", "/rules", """
                        [{'pattern': 'refs/tags/*', 'deny': ['Force', 'delete', 'force'], 'unless_scope': 'ADMIN'},
                         {'pattern': 'refs/pull/*', 'hidden': true}]""").expect(200).text();

        assertThat(stored.replace('"', '\''))
                .isEqualTo("[{'pattern':'refs/tags/*','deny':['force','delete'],'unless_scope':'admin','hidden':false},"
                        + "{'pattern':'refs/pull/*','deny':[],'unless_scope':null,'hidden':true}]");
        Api writer = ruled.node.api().as(ruled.token("write"));
        assertThat(writer.get(repo.path("/rules")).statusCode(200).extract().asString())
                .isEqualTo(stored);
        problem(writer.request().body("[]").put(repo.path("/rules")).then(), 403, "forbidden");
        ruled.call("PUT", "/rules", stored).expect(200);

        Repo restored = Backups.restore(ruled.node, Backups.take(repo));
        assertThat(restored.get("/rules").extract().asString()).isEqualTo(stored);

        ruled.node.api().delete(repo.path("")).statusCode(204);
        ruled.call("GET", "/rules", null).expect(404);
        ruled.call("PUT", "/rules", "[]").expect(404);
        repo.awaitJob(
                ruled.node
                        .api()
                        .delete(repo.path("?purge=true"))
                        .statusCode(202)
                        .extract()
                        .jsonPath()
                        .getLong("id"),
                "done");
        assertThat(ruled.node.stores().sql("SELECT pattern FROM rules WHERE repository_id = ?", repo.id()))
                .isEmpty();
    }

    @Test
    void aBadRuleIsRefusedByItsFieldAndChangesNothing() {
        ruled.putRules(NO_FORCE);
        Map.of(
                        "", "body",
                        "{'rules': []}", "body",
                        "[null]", "body[0]",
                        "[{'deny': ['force']}]", "body[0].pattern",
                        "[{'pattern': 'main', 'deny': ['force']}]", "body[0].pattern",
                        "[{'pattern': 'refs/keep-around/*', 'deny': ['create']}]", "body[0].pattern",
                        "[{'pattern': '*'}]", "body[0].deny",
                        "[{'pattern': '*', 'deny': ['push']}]", "body[0].deny[0]",
                        "[{'pattern': '*', 'deny': [null]}]", "body[0].deny[0]",
                        "[{'pattern': '*', 'deny': [], 'unless_scope': 'owner'}]", "body[0].unless_scope")
                .forEach((body, field) -> assertThat(ruled.call("PUT", "/rules", body)
                                .expect(400)
                                .json()
                                .path("field")
                                .asText())
                        .as(body)
                        .isEqualTo(field));
        ruled.call("PUT", "/rules", Collections.nCopies(101, Map.of("pattern", "*", "hidden", true)))
                .expect(413);

        assertThat(ruled.call("GET", "/rules", null).json()).hasSize(1);
    }

    @Test
    void aPushLosesOnlyItsDeniedRefsUnlessItIsAtomic() {
        git.run("push", repo.url(), tip + ":refs/heads/old", first + ":refs/tags/v1");
        ruled.putRules(NO_FORCE);
        Map<String, String> before = repo.refs();
        String next = ruled.commitOn(tip);

        assertThat(ruled.push(git, "--atomic", "+" + first + ":main", next + ":refs/heads/new")
                        .err())
                .contains("refs/heads/main is protected: the rule for refs/* denies a forced update")
                .contains("another ref was refused");
        assertThat(repo.refs()).isEqualTo(before);

        assertThat(ruled.push(git, next + ":main", ":old", "+" + tip + ":refs/tags/v1", next + ":refs/heads/new")
                        .err())
                .contains("refs/heads/old is protected: the rule for refs/* denies deleting it")
                .contains("refs/tags/v1 is protected");
        assertThat(repo.refs())
                .isEqualTo(Map.of(MAIN, next, "refs/heads/new", next, "refs/heads/old", tip, "refs/tags/v1", first));

        ruled.putRules("[]");
        git.run("push", repo.url(), "+" + first + ":main");
    }

    @Test
    void denyingUpdatesDeniesForcedOnesAndAScopeExcusesFromItsOwnRuleOnly() {
        ruled.putRules("""
                [{'pattern': 'refs/heads/*', 'deny': ['create', 'update'], 'unless_scope': 'admin'},
                 {'pattern': 'refs/heads/frozen', 'deny': ['create']}]""");
        Git writer = git.as(ruled.token("write"));
        String next = ruled.commitOn(tip);

        assertThat(ruled.push(writer, next + ":main", next + ":refs/heads/new").err())
                .contains("denies updating it. That needs a token with the scope admin")
                .contains("denies creating it");
        assertThat(ruled.push(writer, "+" + first + ":main").err()).contains("denies a forced update");
        ruled.push(git, next + ":main", next + ":refs/heads/frozen");

        assertThat(repo.refs()).isEqualTo(Map.of(MAIN, next));
    }

    @Test
    void aTransactionNamesTheDeniedRefAndMayCheckARefThatItCannotChange() {
        ruled.putRules("[{'pattern': 'refs/heads/*', 'deny': ['create', 'update', 'delete']}]");

        JsonNode denial = ruled.transact(update("refs/tags/v1", null, tip), update(MAIN, tip, first))
                .expect(403)
                .json();

        assertThat(denial.path("code").asText()).isEqualTo("ref_denied");
        assertThat(denial.path("ref").asText()).isEqualTo(MAIN);
        assertThat(denial.path("field").asText()).isEqualTo("updates[1].name");
        ruled.transact(update("refs/tags/v1", null, tip), update(MAIN, tip, tip), update("refs/heads/none", null, null))
                .expect(200);
    }

    @Test
    void eachOfManyPushedRefsIsJudged() {
        ruled.putRules("[{'pattern': 'refs/heads/*7', 'deny': ['create']}]");
        String[] refs = IntStream.range(0, 200)
                .mapToObj(i -> tip + ":refs/heads/many/" + i)
                .toArray(String[]::new);

        assertThat(ruled.push(git, refs).err()).contains("refs/heads/many/197 is protected");
        assertThat(repo.refs()).hasSize(181);
    }

    @Test
    void whatIsNoCommitOfTheRepositoryIsNeverAFastForward() {
        git.run("tag", "--annotate", "--message", "Tag", "v1", tip);
        git.run("push", repo.url(), "v1", first + ":refs/other/x");
        String tag = git.run("rev-parse", "v1");
        String tree = git.run("rev-parse", "main^{tree}");
        String absent = "1".repeat(40);
        ruled.putRules(NO_FORCE);

        ruled.transact(update("refs/other/x", first, absent)).expect(400);
        ruled.transact(update(MAIN, absent, tip)).expect(403);
        for (String odd : List.of(tag, tree)) {
            ruled.transact(update("refs/other/x", first, odd)).expect(403);
            ruled.transact(update(MAIN, odd, tip)).expect(403);
        }
        ruled.transact(update(MAIN, first, ruled.commits.get(1))).expect(409);
        assertThat(repo.refs()).containsEntry(MAIN, tip).containsEntry("refs/other/x", first);
    }

    /** Every commit is older than its parent, and the old tip lies 300 commits down, behind a second parent. */
    @Test
    void ancestryIsGitsWhateverTheDatesWithAndWithoutACommitGraph() {
        StringBuilder stream = new StringBuilder();
        for (int i = 0; i < 300; i++) {
            stream.append("commit refs/heads/long\ncommitter T <t@example.invalid> %d +0000\ndata 0\n%s\n"
                    .formatted(1_000_000 - i, i == 150 ? "merge " + tip + "\n" : ""));
        }
        git.pipe(stream.toString().getBytes(UTF_8), "fast-import", "--quiet");
        git.run("push", repo.url(), "long");
        String end = git.run("rev-parse", "long");
        String beforeMerge = git.run("rev-parse", "long~150");
        repo.patch(Map.of("default_branch", "long")).statusCode(200);
        ruled.putRules(NO_FORCE);

        for (String round : List.of("loose", "packed")) {
            List<String> names = IntStream.range(0, 50)
                    .mapToObj(i -> "refs/heads/" + round + i)
                    .toList();
            ruled.transact(names.stream().map(name -> update(name, null, tip)).toArray())
                    .expect(200);
            ruled.transact(update(names.get(0), tip, beforeMerge)).expect(403);
            ruled.transact(names.stream().map(name -> update(name, tip, end)).toArray())
                    .expect(200);
            ruled.transact(update(names.get(0), end, tip)).expect(403);
            if (round.equals("loose")) {
                repo.prune(3600);
            }
        }
    }

    /** The rival is a fast-forward of the tip that both have seen, and a forced update once the other has landed. */
    @Test
    void aForcedPushThatRacesAFastForwardNeverUndoesIt() {
        ruled.putRules(NO_FORCE);
        String base = tip;
        for (int round = 0; round < 5; round++) {
            String next = ruled.commitOn(base);
            String rival = ruled.commitOn(base);

            CompletableFuture<Git.Result> plain = inThread(() -> ruled.push(git, next + ":main"));
            boolean forced = ruled.push(git, "+" + rival + ":main").succeeded();

            assertThat(plain.join().succeeded()).isNotEqualTo(forced);
            base = forced ? rival : next;
            assertThat(repo.refs()).containsEntry(MAIN, base);
        }
    }

    @Test
    void noRuleIsStoredWhileAnOlderNodeMayRun() {
        ruled.putRules(NO_FORCE);
        byte[] backup = Backups.take(repo);
        // This is the row that an older version leaves when it registers under the name of a newer one.
        ruled.node.stores().sql("UPDATE nodes SET level_process_id = gen_random_uuid()");
        try {
            Wire.Answer refusal = ruled.call("PUT", "/rules", NO_FORCE).expect(409);
            assertThat(refusal.text()).contains("invalid_state", "older version of Holdfast, which would ignore rules");
            problem(Backups.offer(ruled.node, backup, ""), 409, "invalid_state")
                    .body("detail", containsString("the backup's rules"));
            ruled.putRules("[]");
        } finally {
            ruled.node.stores().sql("UPDATE nodes SET level_process_id = process_id");
        }
    }

    private static <T> CompletableFuture<T> inThread(Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, task -> new Thread(task).start());
    }
}
