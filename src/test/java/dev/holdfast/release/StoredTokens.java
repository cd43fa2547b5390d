package dev.holdfast.release;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Repo;
import io.restassured.path.json.JsonPath;
import java.util.List;
import java.util.Map;

/**
 * The secrets of tokens of each kind.
 *
 * @param limited may read one repository
 */
record StoredTokens(String writer, String limited, String revoked, String expired) {
    static StoredTokens issue(Repo visible) {
        Api api = visible.node().api();
        JsonPath revoked = issue(api, Map.of("name", "revoked", "scope", "admin"));
        api.delete("/tokens/" + revoked.getLong("id")).statusCode(204);
        return new StoredTokens(
                secret(api, Map.of("name", "writer", "scope", "write")),
                secret(api, Map.of("name", "limited", "scope", "read", "repository_ids", List.of(visible.id()))),
                revoked.getString("token"),
                secret(api, Map.of("name", "expired", "scope", "read", "expires_at", "2001-01-01T00:00:00Z")));
    }

    private static String secret(Api api, Map<String, ?> body) {
        return issue(api, body).getString("token");
    }

    private static JsonPath issue(Api api, Map<String, ?> body) {
        return api.post("/tokens", body).statusCode(201).extract().jsonPath();
    }
}
