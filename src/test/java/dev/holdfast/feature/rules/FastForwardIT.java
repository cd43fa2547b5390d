package dev.holdfast.feature.rules;

import static dev.holdfast.feature.rules.RuledRepo.MAIN;
import static dev.holdfast.feature.rules.RuledRepo.update;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** The field {@code fast_forward} of a ref transaction's update. */
class FastForwardIT {
    private static final String TOPIC = "refs/heads/topic";

    private final RuledRepo ruled = new RuledRepo();
    private final Repo repo = ruled.repo;
    private final String first = ruled.commits.get(0);
    private final String second = ruled.commits.get(1);
    private final String tip = ruled.commits.get(2);

    @Test
    void anythingButAFastForwardOrACreationIsAConflict() {
        ruled.transact(from(TOPIC, null, first), from("refs/tags/v1", null, first))
                .expect(200);
        ruled.transact(from(TOPIC, first, second)).expect(200);
        ruled.putRules("[{'pattern': '*', 'deny': ['force']}]");

        assertThat(conflict(from(TOPIC, second, first), second)).contains("is not a fast-forward");
        assertThat(conflict(from(TOPIC, second, null), second)).contains("deleting it is not a fast-forward");
        assertThat(conflict(from("refs/tags/v1", first, tip), first)).contains("is not a fast-forward");
        assertThat(conflict(from(TOPIC, tip, first), second)).contains("was expected at " + tip);
        assertThat(conflict(from(TOPIC, first, tip), second)).contains("was expected at " + first);
        assertThat(conflict(from(TOPIC, null, tip), second)).contains("was expected not to exist");
        assertThat(repo.refs()).isEqualTo(Map.of(MAIN, tip, TOPIC, second, "refs/tags/v1", first));
    }

    @Test
    void aTargetThatExistsNowhereIsMissingAndOfNoKind() {
        String absent = "1".repeat(40);
        long fork = Repo.create(ruled.node).id();
        ruled.putRules("[{'pattern': '*', 'deny': ['create', 'force']}]");

        for (Object change : List.of(from(MAIN, tip, absent), update(MAIN, tip, absent), update(TOPIC, null, absent))) {
            assertThat(ruled.transact(change).expect(400).text()).contains("which the repository does not have");
            ruled.call("POST", "/ref-transactions", Map.of("updates", List.of(change), "from_repository_id", fork))
                    .expect(400);
        }
    }

    @Test
    void withoutAnOldValueTheRefAdvancesFromWhereverItIs() {
        ruled.transact(fromAnywhere(first)).expect(200);
        ruled.transact(fromAnywhere(second)).expect(200);
        ruled.transact(fromAnywhere(second)).expect(200);

        assertThat(conflict(fromAnywhere(first), second)).contains("is not a fast-forward");
        assertThat(conflict(Map.of("name", TOPIC, "new_sha", tip, "fast_forward", false), second))
                .contains("was expected not to exist");
    }

    @Test
    void ofRacingFastForwardsFromAForkTheFurthestAlwaysLands() {
        Repo fork = Repo.create(ruled.node);
        List<String> line = fork.pushCommits("main", 10);

        List<Wire.Answer> answers = line.stream()
                .map(sha -> Map.of("updates", List.of(fromAnywhere(sha)), "from_repository_id", fork.id()))
                .map(body -> CompletableFuture.supplyAsync(
                        () -> ruled.call("POST", "/ref-transactions", body), task -> new Thread(task).start()))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();

        assertThat(answers)
                .filteredOn(answer -> answer.status() != 200)
                .allSatisfy(answer -> assertThat(answer.expect(409).text()).contains("is not a fast-forward"));
        assertThat(repo.refs()).containsEntry(TOPIC, line.get(9));
    }

    @Test
    void aRetryGetsItsFirstAnswerAlthoughTheRefHasMovedOn() throws IOException {
        String key = "Idempotency-Key: " + UUID.randomUUID() + "\r\n";
        String path = "/api/v1" + repo.path("/ref-transactions");
        String body = "{\"updates\": [{\"name\": \"%s\", \"new_sha\": \"%s\", \"fast_forward\": true%s}]}";
        byte[] request = body.formatted(TOPIC, first, "").getBytes(UTF_8);
        try (Wire wire = new Wire(ruled.node)) {
            String answer = wire.send("POST", path, key, request).expect(200).text();
            ruled.transact(fromAnywhere(tip)).expect(200);

            assertThat(wire.send("POST", path, key, request).expect(200).text()).isEqualTo(answer);
            byte[] other = body.formatted(TOPIC, first, ", \"old_sha\": null").getBytes(UTF_8);
            assertThat(wire.send("POST", path, key, other).expect(409).text()).contains("idempotency_key_reused");
        }
        assertThat(repo.refs()).containsEntry(TOPIC, tip);
    }

    /** Expects a conflict with this real value, and gives its detail. */
    private String conflict(Map<String, Object> update, String actual) {
        JsonNode problem = ruled.transact(update).expect(409).json();
        assertThat(problem.path("code").asText()).isEqualTo("ref_conflict");
        assertThat(problem.path("actual_sha").asText()).isEqualTo(actual);
        return problem.path("detail").asText();
    }

    private static Map<String, Object> from(String name, String oldSha, String newSha) {
        Map<String, Object> update = update(name, oldSha, newSha);
        update.put("fast_forward", true);
        return update;
    }

    private static Map<String, Object> fromAnywhere(String newSha) {
        return Map.of("name", TOPIC, "new_sha", newSha, "fast_forward", true);
    }
}
