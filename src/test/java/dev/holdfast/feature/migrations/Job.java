package dev.holdfast.feature.migrations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Node;
import io.restassured.common.mapper.TypeRef;
import io.restassured.response.ValidatableResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/** A migration, as its operator sees it through one node. */
public record Job(Node node, long id) {
    /** Keeps {@code a} and clears {@code b}, without pauses. {@code more} is names and values, in turn. */
    static Map<String, Object> clearing(String table, Object... more) {
        return request("work", table, "single_sharding_key", Map.of("keys", List.of("a", "b")), more);
    }

    /** Ten rows every 20 ms. */
    static Map<String, Object> slowlyClearing(String table, Object... more) {
        Map<String, Object> request = clearing(table, more);
        request.putAll(Map.of("batch_size", 100, "max_sub_batch_size", 10, "pause_ms", 20));
        return request;
    }

    static Map<String, Object> copying(String table, String from, String to) {
        return request("work", table, "copy_column", Map.of("from", from, "to", to));
    }

    public static Map<String, Object> cleaningNotes(String database, Object... more) {
        Map<String, Object> keys = Map.of("keys", List.of("project_id", "namespace_id", "organization_id"));
        return request(database, "notes", "single_sharding_key", keys, more);
    }

    static Map<String, Object> request(
            String database, String table, String kind, Map<String, ?> arguments, Object... more) {
        Map<String, Object> request = new HashMap<>(
                Map.of("database", database, "table", table, "kind", kind, "arguments", arguments, "pause_ms", 0));
        for (int i = 0; i < more.length; i += 2) {
            request.put((String) more[i], more[i + 1]);
        }
        return request;
    }

    public static Job start(Node node, Map<String, Object> request) {
        return new Job(
                node,
                node.api()
                        .post("/migrations", request)
                        .statusCode(201)
                        .body("state", equalTo("active"))
                        .extract()
                        .jsonPath()
                        .getLong("id"));
    }

    Job via(Node other) {
        return new Job(other, id);
    }

    /** Its JSON. Plain maps are read far faster than JSON paths. */
    public Map<String, Object> read() {
        return node.api().get("/migrations/" + id).statusCode(200).extract().as(new TypeRef<>() {});
    }

    public long number(String field) {
        return ((Number) read().get(field)).longValue();
    }

    public ValidatableResponse post(String action) {
        return node.api().post("/migrations/" + id + "/" + action);
    }

    ValidatableResponse patch(Object change) {
        return node.api().patch("/migrations/" + id, change);
    }

    List<Map<String, Object>> batches() {
        return node.api().list("/migrations/" + id + "/batches");
    }

    Map<String, Object> awaitThat(Predicate<Map<String, Object>> condition) {
        return await().pollInterval(Duration.ofMillis(30)).until(this::read, condition);
    }

    Map<String, Object> awaitField(String field, Object value) {
        return awaitThat(migration -> Objects.equals(migration.get(field), value));
    }

    Map<String, Object> awaitState(String state) {
        return awaitField("state", state);
    }

    void awaitProgress() {
        long before = number("rows_changed");
        awaitThat(migration -> ((Number) migration.get("rows_changed")).longValue() > before);
    }

    /** Gives the hold's detail. */
    String awaitHold(String signal) {
        Object hold = awaitThat(
                        migration -> migration.get("hold") instanceof Map<?, ?> now && signal.equals(now.get("signal")))
                .get("hold");
        return (String) ((Map<?, ?>) hold).get("detail");
    }

    Map<String, Object> finish() {
        patch(Map.of("pause_ms", 0, "max_sub_batch_size", 100)).statusCode(200);
        return awaitState("finished");
    }

    Map<String, Object> finalizeRows() {
        post("finalize").statusCode(202);
        return awaitThat(migration -> migration.get("state").equals("finalized") && migration.get("step") == null);
    }

    /** Gives the migration when tightening has ended, either way. */
    Map<String, Object> tighten() {
        post("tighten").statusCode(202);
        return awaitField("step", null);
    }

    /** Each batch begins where the one before it in key order ends. For tables with one numeric key. */
    void assertBatchesTile(long lastKey) {
        List<Map<String, Object>> batches = new ArrayList<>(batches());
        batches.sort(
                Comparator.comparingLong(batch -> Long.parseLong((String) ((List<?>) batch.get("through")).get(0))));
        Object end = null;
        for (Map<String, Object> batch : batches) {
            assertThat(batch).containsEntry("after", end).containsEntry("state", "done");
            end = batch.get("through");
        }
        assertThat(end).isEqualTo(List.of(Long.toString(lastKey)));
    }
}
