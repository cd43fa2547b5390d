package dev.holdfast.store.receipts;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ExtractableResponse;
import io.restassured.response.ValidatableResponse;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class IdempotencyIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);
    private final String key = UUID.randomUUID().toString();

    @Test
    void aRefTransactionThatIsSentAgainGetsItsFirstAnswerWhateverHasHappenedSince() {
        String sha = repo.pushCommits("main", 1).get(0);
        String first = send(node.api(), repo.path("/ref-transactions"), creating("topic", sha))
                .statusCode(200)
                .extract()
                .asString();
        repo.deleteBranch("topic");

        String reordered = """
                { "updates": [ {"new_sha": "%s",  "name": "refs/heads/topic"} ] }""".formatted(sha);
        assertThat(send(node.api(), repo.path("/ref-transactions"), reordered)
                        .statusCode(200)
                        .extract()
                        .asString())
                .isEqualTo(first);
        assertThat(repo.refs()).containsOnlyKeys("refs/heads/main");
    }

    @Test
    void sendsThatRaceAllGetTheOneAnswer() {
        String sha = repo.pushCommits("main", 1).get(0);

        assertThat(atOnce(i -> send(node.api(), repo.path("/ref-transactions"), creating("topic", sha))
                        .statusCode(200)
                        .extract()
                        .asString()))
                .containsOnly("{\"generation\":2}");
        assertThat(atOnce(i -> node.api()
                                .request()
                                .header("Idempotency-Key", key + "/create")
                                .body(Map.of("relative_path", key + ".git"))
                                .post("/repositories")
                                .then()
                                .statusCode(201)
                                .extract()
                                .asString())
                        .stream()
                        .distinct())
                .hasSize(1);
    }

    @Test
    void ofDifferentRequestsThatRaceWithOneKeyOnlyOneIsMade() {
        List<Repo> repos = Stream.generate(() -> Repo.create(node)).limit(8).toList();
        List<String> shas =
                repos.stream().map(each -> each.pushCommits("main", 1).get(0)).toList();

        assertThat(atOnce(i -> send(node.api(), repos.get(i).path("/ref-transactions"), creating("topic", shas.get(i)))
                        .extract()
                        .statusCode()))
                .containsOnly(200, 409)
                .containsOnlyOnce(200);
        assertThat(repos)
                .filteredOn(each -> each.refs().containsKey("refs/heads/topic"))
                .hasSize(1);
    }

    @Test
    void aKeyIsUsedUpByAWriteThatIsMadeAndOnlyForItsActor() {
        String sha = repo.pushCommits("main", 1).get(0);
        String path = repo.path("/ref-transactions");
        String other = node.api()
                .post("/tokens", Map.of("name", "other", "scope", "write"))
                .extract()
                .path("token");

        problem(send(node.api(), path, creating("main", sha)), 409, "ref_conflict");
        send(node.api(), path, creating("one", sha)).statusCode(200);
        problem(send(node.api(), path, creating("two", sha)), 409, "idempotency_key_reused");
        problem(
                send(node.api(), "/repositories", Map.of("relative_path", key + ".git")),
                409,
                "idempotency_key_reused");
        send(node.api().as(other), path, creating("three", sha)).statusCode(200);

        assertThat(repo.refs()).containsOnlyKeys("refs/heads/main", "refs/heads/one", "refs/heads/three");
    }

    @Test
    void aRepositoryIsNotCreatedAgainAfterItsDeletion() {
        Map<String, String> body = Map.of("relative_path", key + ".git");
        ExtractableResponse<?> first =
                send(node.api(), "/repositories", body).statusCode(201).extract();
        node.api().delete("/repositories/" + first.path("id")).statusCode(204);

        ExtractableResponse<?> again =
                send(node.api(), "/repositories", body).statusCode(201).extract();

        assertThat(again.asString()).isEqualTo(first.asString());
        assertThat(again.header("Location")).isEqualTo(first.header("Location"));
        node.api().get("/repositories/lookup?relative_path=" + key + ".git").statusCode(404);
    }

    @Test
    void aKeyThatIsTooLongIsRefused() {
        invalid(
                node.api()
                        .request()
                        .header("Idempotency-Key", "k".repeat(256))
                        .body(Map.of("relative_path", key + ".git"))
                        .post("/repositories")
                        .then(),
                "Idempotency-Key");
    }

    private ValidatableResponse send(Api api, String path, Object body) {
        return api.request()
                .header("Idempotency-Key", key)
                .body(body)
                .post(path)
                .then();
    }

    private static Map<String, ?> creating(String branch, String sha) {
        return Map.of("updates", List.of(Map.of("name", "refs/heads/" + branch, "new_sha", sha)));
    }

    private static <T> List<T> atOnce(IntFunction<T> call) {
        List<CompletableFuture<T>> calls = IntStream.range(0, 8)
                .mapToObj(i -> CompletableFuture.supplyAsync(() -> call.apply(i), task -> new Thread(task).start()))
                .toList();
        return calls.stream().map(CompletableFuture::join).toList();
    }
}
