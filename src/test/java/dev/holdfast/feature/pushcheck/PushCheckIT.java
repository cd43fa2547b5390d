package dev.holdfast.feature.pushcheck;

import static dev.holdfast.feature.pushcheck.CheckServer.ALLOW;
import static dev.holdfast.feature.pushcheck.CheckServer.reply;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.standardwebhooks.Webhook;
import dev.holdfast.feature.pushcheck.CheckServer.Question;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class PushCheckIT {
    private final Node node = Node.shared();
    private final Api admin = node.api();
    private final CheckServer check = new CheckServer();
    private final Repo repo = Repo.create(node);
    private final Git git = Git.init(node.token());
    private final List<String> commits = git.commits("main", 3);
    private String secret;

    @BeforeEach
    void setTheCheck() {
        git.run("push", "--quiet", repo.url(), commits.get(1) + ":refs/heads/main");
        secret = setUrl(check.url()).extract().path("push_check_secret");
    }

    @AfterEach
    void removeTheCheck() {
        try (check) {
            setUrl("");
        }
    }

    @Test
    void theCheckIsToldWhoChangesWhatInASignedRequest() throws Exception {
        git.run("push", "--quiet", repo.url(), "main:refs/heads/gone", "main:refs/heads/back");
        check.questions().clear();

        git.as(token(Map.of("name", "agent", "scope", "push")))
                .run(
                        "push",
                        "--quiet",
                        "-o",
                        "ticket=7",
                        "-o",
                        "",
                        "-o",
                        "für dich",
                        repo.url(),
                        "main",
                        ":refs/heads/gone",
                        "+main~2:refs/heads/back",
                        "main:refs/tags/v1",
                        "main:refs/other/x");

        assertThat(check.questions()).hasSize(1);
        Question asked = check.questions().get(0);
        new Webhook(secret).verify(asked.body(), asked.headers());
        assertThat(asked.target()).isEqualTo("/check?key=hush");
        assertThat(asked.json().at("/repository/id").asLong()).isEqualTo(repo.id());
        assertThat(asked.json().at("/repository/relative_path").asText())
                .isEqualTo(repo.get("").extract().path("relative_path"));
        assertThat(asked.json().get("actor").asText()).isEqualTo("agent");
        assertThat(asked.json().get("scope").asText()).isEqualTo("push");
        assertThat(asked.json().get("push_options"))
                .map(option -> option.asText())
                .containsExactly("ticket=7", "", "für dich");
        assertThat(asked.json().get("changes"))
                .containsExactlyInAnyOrderElementsOf(new ObjectMapper().readTree("""
                [{"name": "refs/heads/main", "old_sha": "%2$s", "new_sha": "%3$s", "kind": "update"},
                 {"name": "refs/heads/gone", "old_sha": "%3$s", "new_sha": null, "kind": "delete"},
                 {"name": "refs/heads/back", "old_sha": "%3$s", "new_sha": "%1$s", "kind": "force"},
                 {"name": "refs/tags/v1", "old_sha": null, "new_sha": "%3$s", "kind": "create"}]""".formatted(commits.toArray())));
        assertThat(repo.refs()).containsEntry("refs/heads/main", commits.get(2)).doesNotContainKey("refs/heads/gone");
    }

    @Test
    void theCheckCanReadTheNewCommitsBeforeTheirRefMoves() {
        check.behave((question, exchange) -> {
            String sha = question.json().at("/changes/0/new_sha").asText();
            repo.get("/commits/" + sha).statusCode(200);
            repo.get("/commits/main").body("sha", equalTo(commits.get(1)));
            reply(exchange, 200, "{\"allow\": " + repo.canFetch(sha) + "}");
        });

        git.run("push", "--quiet", repo.url(), "main");

        assertThat(check.questions()).hasSize(1);
    }

    @Test
    void aRefusalStopsBranchesAndTagsWithTheMessageAsOneLine() {
        double before = node.metric("holdfast_push_checks_total", "outcome=refused");
        check.answer(200, "{\"allow\": false, \"message\": \"Sign\\n\\u001byour wörk.\", \"more\": 1}");

        Git.Result push = git.attempt("push", repo.url(), "main", "main:refs/tags/v1", "main:refs/other/x");

        assertThat(push.err()).contains("refs/heads/main was refused by the push check: \"Sign your wörk.\"");
        assertThat(refusal()).contains("\"Sign your wörk.\"");
        assertThat(repo.refs()).isEqualTo(Map.of("refs/heads/main", commits.get(1), "refs/other/x", commits.get(2)));
        assertThat(node.metric("holdfast_push_checks_total", "outcome=refused")).isEqualTo(before + 2);

        check.answer(200, "{\"allow\": false, \"message\": \"" + "x".repeat(50_000) + "\"}");
        assertThat(refusal()).hasSizeBetween(1000, 1200);
    }

    @Test
    void theCheckHearsNeitherOfPinsNorOfWhatHoldfastItselfRefuses() {
        check.answer(200, "{\"allow\": false}");

        repo.pin("review", commits.get(0)).statusCode(200);
        repo.awaitPin(commits.get(0), "kept");
        repo.release("review");
        git.run("push", "--quiet", repo.url(), "main:refs/keep-around/" + commits.get(2));
        Git limited = git.as(token(Map.of("name", "agent", "scope", "push", "refs", List.of("refs/heads/agent/*"))));
        assertThat(limited.attempt("push", repo.url(), "main").succeeded()).isFalse();

        assertThat(check.questions()).isEmpty();
    }

    @Test
    void theCheckHearsNeitherOfRefsThatStayNorOfMissingTargets() {
        check.answer(200, "{\"allow\": false}");

        transact("refs/heads/main", commits.get(1), commits.get(1)).statusCode(200);
        transact("refs/heads/main", commits.get(0), commits.get(0)).statusCode(409);
        transact("refs/heads/none", "0".repeat(40), "0".repeat(40)).statusCode(200);
        transact("refs/heads/main", commits.get(1), "1".repeat(40)).statusCode(400);
        transact("refs/tags/v1", "0".repeat(40), "1".repeat(40)).statusCode(400);

        assertThat(check.questions()).isEmpty();
    }

    @Test
    void anythingButAClearYesIsARefusal() {
        for (String body : List.of(
                "",
                "ok",
                "true",
                "{}",
                "{\"allow\": \"true\"}",
                "{\"allow\": 1}",
                ALLOW + "x",
                ALLOW + " junk",
                ALLOW + " {}",
                "{\"allow\": false, \"allow\": true}",
                "{\"allow\": true, \"message\": []}")) {
            check.answer(200, body);
            assertThat(refusal()).as(body).contains("did not answer with a JSON object");
        }
        check.answer(500, ALLOW);
        assertThat(refusal()).contains("the status 500");
        check.answer(200, ALLOW + " ".repeat(1 << 20));
        assertThat(refusal()).contains("more than 64 KiB");
        check.behave((question, exchange) -> {});
        assertThat(refusal()).contains("no complete HTTP answer");

        check.questions().clear();
        check.behave((question, exchange) -> {
            exchange.getResponseHeaders().add("Location", "/elsewhere");
            reply(exchange, question.target().equals("/elsewhere") ? 200 : 303, ALLOW);
        });
        assertThat(refusal()).contains("no redirect is followed");
        assertThat(check.questions()).hasSize(1);

        check.close();
        assertThat(refusal()).contains("could not be reached");
        assertThat(node.log()).contains("because the push check").doesNotContain("hush", secret);
    }

    @Test
    void aSlowCheckHoldsUpNoOtherWrite() throws Exception {
        CountDownLatch othersLanded = new CountDownLatch(1);
        check.behave((question, exchange) -> {
            if (question.body().contains("slow")) {
                othersLanded.await();
            }
            reply(exchange, 200, ALLOW);
        });
        List<FutureTask<ValidatableResponse>> slow = IntStream.range(0, 6)
                .mapToObj(i -> new FutureTask<>(() -> create("refs/heads/slow" + i)))
                .toList();
        slow.forEach(write -> new Thread(write).start());
        await().until(() -> check.questions().size() == slow.size());

        create("refs/heads/quick").statusCode(200);
        othersLanded.countDown();

        for (FutureTask<ValidatableResponse> write : slow) {
            write.get().statusCode(200);
        }
    }

    @Test
    @Tag("slow")
    void theDeadlineCoversTheWholeAnswer() {
        check.behave((question, exchange) -> {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(ALLOW.getBytes(UTF_8));
            exchange.getResponseBody().flush();
            new CountDownLatch(1).await();
        });

        assertThat(refusal()).contains("did not answer within 5 seconds");
    }

    @Test
    void onlyAnUnlimitedAdminSetsOrSeesTheUrl() {
        Api limited =
                admin.as(token(Map.of("name", "limited", "scope", "admin", "repository_ids", List.of(repo.id()))));

        problem(limited.patch("/settings", Map.of("push_check_url", "")), 403, "forbidden");
        limited.get("/settings").statusCode(200).body("push_check_url", nullValue());
        assertThat(admin.get("/settings").extract().asString())
                .contains(check.url())
                .doesNotContain("secret");
        for (Object bad : List.of("check", "ftp://127.0.0.1/", " ", 7)) {
            invalid(admin.patch("/settings", Map.of("push_check_url", bad)), "push_check_url");
        }
    }

    @Test
    void aChangeOfSettingsLeavesAloneWhatItDoesNotName() throws Exception {
        admin.patch("/settings", Map.of("keep_around_mode", "retry")).body("push_check_url", equalTo(check.url()));
        setUrl(check.url()).body("push_check_secret", nullValue()).body("keep_around_mode", equalTo("retry"));
        assertSignedWith(secret, "refs/heads/a");

        String renewed = admin.patch("/settings", Map.of("renew_push_check_secret", true))
                .header("Cache-Control", "no-store")
                .extract()
                .path("push_check_secret");
        assertThat(renewed).isNotEqualTo(secret);
        assertSignedWith(renewed, "refs/heads/b");

        admin.patch("/settings", "{\"push_check_url\": null}").statusCode(200).body("push_check_url", nullValue());
        create("refs/heads/c").statusCode(200);
        assertThat(check.questions()).hasSize(2);
        invalid(admin.patch("/settings", Map.of("renew_push_check_secret", true)), "renew_push_check_secret");
    }

    @Test
    void aUrlMayNameItsHostAndHoldAPassword() {
        setUrl(check.url().replace("127.0.0.1", "me:a%40b+c@localhost"));

        create("refs/heads/a").statusCode(200);

        assertThat(check.questions().get(0).headers().getFirst("Host")).startsWith("localhost:");
        assertThat(check.questions().get(0).headers().getFirst("Authorization"))
                .isEqualTo("Basic " + Base64.getEncoder().encodeToString("me:a@b+c".getBytes(UTF_8)));
    }

    @Test
    void tooManyPushOptionsAreRefusedWithTheLimit() {
        String large = "x".repeat(40_000);

        Git.Result push = git.attempt("push", "-o", large, "-o", large, repo.url(), "main");

        assertThat(push.err()).contains("at most 1000 push options, of 64 KiB in all");
        assertThat(check.questions()).isEmpty();
        assertThat(repo.refs()).containsEntry("refs/heads/main", commits.get(1));
    }

    private void assertSignedWith(String key, String newRef) throws Exception {
        create(newRef).statusCode(200);
        Question last = check.questions().get(check.questions().size() - 1);
        new Webhook(key).verify(last.body(), last.headers());
    }

    /** Expects the check to stop a ref transaction, and gives the reason. */
    private String refusal() {
        String detail = problem(create("refs/heads/new"), 403, "ref_denied")
                .body("ref", equalTo("refs/heads/new"))
                .extract()
                .path("detail");
        assertThat(detail).doesNotContain("127.0.0.1", "hush", secret);
        return detail;
    }

    private ValidatableResponse create(String ref) {
        return repo.post(
                "/ref-transactions", Map.of("updates", List.of(Map.of("name", ref, "new_sha", commits.get(0)))));
    }

    private ValidatableResponse transact(String ref, String oldSha, String newSha) {
        return repo.post(
                "/ref-transactions",
                Map.of("updates", List.of(Map.of("name", ref, "old_sha", oldSha, "new_sha", newSha))));
    }

    private ValidatableResponse setUrl(String url) {
        return admin.patch("/settings", Map.of("push_check_url", url)).statusCode(200);
    }

    private String token(Map<String, ?> body) {
        return admin.post("/tokens", body).statusCode(201).extract().path("token");
    }
}
