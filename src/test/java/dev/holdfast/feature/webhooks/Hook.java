package dev.holdfast.feature.webhooks;

import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.path.json.JsonPath;
import io.restassured.response.ValidatableResponse;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** A webhook as seen through one node. */
record Hook(Api api, long id, String secret) {
    static Hook create(Node node, Map<String, ?> body) {
        JsonPath made =
                node.api().post("/webhooks", body).statusCode(201).extract().jsonPath();
        return new Hook(node.api(), made.getLong("id"), made.getString("secret"));
    }

    /** Makes events that need neither a disk nor Redis, and gives their IDs. */
    static List<Long> rename(Repo repo, int times) {
        Api api = repo.node().api();
        String before = api.get("/events?after=latest").extract().header("Holdfast-Next-After");
        Stream.generate(() -> UUID.randomUUID() + "-für.git")
                .limit(times)
                .forEach(name -> repo.patch(Map.of("relative_path", name)).statusCode(200));
        return api.get("/events?types=repository_renamed&repository_id=" + repo.id() + "&after=" + before)
                .extract()
                .jsonPath()
                .getList("id", Long.class);
    }

    Hook via(Node other) {
        return new Hook(other.api(), id, secret);
    }

    String path() {
        return "/webhooks/" + id;
    }

    ValidatableResponse get() {
        return api.get(path()).statusCode(200);
    }

    ValidatableResponse patch(Object body) {
        return api.patch(path(), body);
    }

    ValidatableResponse redeliver(long fromEventId) {
        return api.post(path() + "/redeliver", Map.of("from_event_id", fromEventId));
    }

    ValidatableResponse retry() {
        return api.post(path() + "/retry");
    }

    void awaitState(String state) {
        await().untilAsserted(() -> get().body("state", equalTo(state)));
    }

    void awaitDelivered(long eventId) {
        await().untilAsserted(() -> get().body("last_event_id.toString()", equalTo(Long.toString(eventId))));
    }
}
