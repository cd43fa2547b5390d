package dev.holdfast.feature.tokens;

import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.notNullValue;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Proxy;
import dev.holdfast.harness.RawHttp;
import dev.holdfast.harness.Stores;
import io.restassured.path.json.JsonPath;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TokensIT {
    private final Node node = Node.shared();
    private final Api admin = node.api();

    @Test
    void aTokenIsShownOnceAndStoredHashed() {
        JsonPath issued = admin.post("/tokens", Map.of("name", "ci", "scope", "WRITE"))
                .statusCode(201)
                .header("Cache-Control", "no-store")
                .extract()
                .jsonPath();
        String token = issued.getString("token");

        admin.as(token)
                .get("/tokens/current")
                .statusCode(200)
                .body("name", equalTo("ci"))
                .body("scope", equalTo("write"));
        assertThat(admin.list("/tokens").toString())
                .contains("id=" + issued.getLong("id") + ",")
                .doesNotContain(token);
        assertThat(node.stores().sql("SELECT tokens::text FROM tokens").toString())
                .doesNotContain(token.substring(3));
        assertThat(node.log()).doesNotContain(token, node.token());
    }

    @Test
    void noTokenAndAWrongTokenAreChallenged() {
        for (String token : Arrays.asList(null, "wrong", "hf_" + "0".repeat(64))) {
            problem(admin.as(token).get("/tokens"), 401, "unauthenticated")
                    .header("WWW-Authenticate", "Bearer realm=\"Holdfast\"");
        }
        assertThat(RawHttp.send(node, "GET /api/v1/tokens", "Authorization: Basic !!!"))
                .startsWith("HTTP/1.1 401");
    }

    @Test
    void theTokenIsAlsoTakenAsTheBasicPasswordOfAnyUser() {
        admin.as(null)
                .request()
                .auth()
                .preemptive()
                .basic("anyone", node.token())
                .get("/tokens")
                .then()
                .statusCode(200);
        admin.as(null)
                .request()
                .header("Authorization", "bearer  " + node.token())
                .get("/tokens")
                .then()
                .statusCode(200);
    }

    @Test
    void gitIsAskedForAPasswordAndShownWhyItIsRefused() {
        Git.Result refused = Git.empty("wrong").attempt("ls-remote", node.url() + "/git/default/any.git");

        assertThat(refused.err()).contains("remote: The token is unknown", "Authentication failed");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "//api/v1/tokens",
                "/api//v1/tokens",
                "/q/../api/v1/tokens",
                "/q/%2e%2e/api/v1/tokens",
                "/%61pi/v1/tokens",
                "/api/v1;a=b/tokens",
                "/api/./v1/tokens",
                "//git/a.git/info/refs",
                "/%67it/a.git/info/refs"
            })
    void noSpellingOfAPathGetsPastAuthentication(String path) {
        assertThat(RawHttp.send(node, "GET " + path)).startsWith("HTTP/1.1 401");
    }

    @Test
    void aPathThatNeedsNoTokenHasOneSpelling() {
        assertThat(RawHttp.send(node, "GET /chosen-by-a-client/../q/openapi")).startsWith("HTTP/1.1 404");
        assertThat(node.management().get("/q/metrics").extract().asString()).doesNotContain("chosen-by-a-client");
    }

    @Test
    void tooWeakATokenIsRefusedBeforeItsBodyIsParsed() {
        for (String scope : List.of("read", "write")) {
            Api weak =
                    admin.as(issue(admin, Map.of("name", scope, "scope", scope)).getString("token"));

            problem(weak.post("/tokens", "not JSON"), 403, "forbidden");
            problem(weak.get("/tokens"), 403, "forbidden");
            problem(weak.delete("/tokens/1"), 403, "forbidden");
        }
    }

    @Test
    void aBodyArrivesWholeAlthoughItsTokenHadToBeLookedUp() {
        Api other = admin.as(
                issue(admin, Map.of("name", "other admin", "scope", "admin")).getString("token"));

        other.post("/tokens", "{\"name\": \"whole\"," + " ".repeat(1 << 20) + "\"scope\": \"read\"}")
                .statusCode(201)
                .body("name", equalTo("whole"));
    }

    @Test
    void aTokenStopsWorkingWhenItExpires() {
        Instant expiry = Instant.now().plusSeconds(2);
        Api brief = admin.as(issue(admin, Map.of("name", "brief", "scope", "read", "expires_at", expiry.toString()))
                .getString("token"));

        await().untilAsserted(() ->
                assertThat(brief.get("/tokens/current").extract().asString()).contains("expired"));

        assertThat(Instant.now()).isAfterOrEqualTo(expiry.truncatedTo(ChronoUnit.MILLIS));
        Api late = admin.as(issue(admin, Map.of("name", "late", "scope", "read", "expires_at", "2001-01-01T00:00:00Z"))
                .getString("token"));
        problem(late.get("/tokens/current"), 401, "unauthenticated");
    }

    @Test
    @Tag("slow")
    void withoutPostgresqlANodeIsUnreadyAndCallsNoTokenInvalid() {
        Stores stores = Stores.fresh();
        try (Proxy postgres = Proxy.to(stores.databaseUrl());
                Proxy redis = Proxy.to(stores.redisUrl());
                Node own = Node.on(stores)
                        .env("HOLDFAST_DATABASE_URL", postgres.url())
                        .env("HOLDFAST_REDIS_URL", redis.url())
                        .start()) {
            Api reader = own.api()
                    .as(issue(own.api(), Map.of("name", "reader", "scope", "read"))
                            .getString("token"));
            redis.cut();
            own.management().get("/q/health/ready").statusCode(200);

            postgres.cut();

            problem(reader.get("/tokens/current"), 503, "unavailable").header("Retry-After", notNullValue());
            own.management().get("/q/health/ready").statusCode(503);
            own.management().get("/q/health/live").statusCode(200);

            postgres.restore();

            await().until(() -> reader.get("/tokens/current").extract().statusCode() == 200);
        }
    }

    static JsonPath issue(Api api, Map<String, Object> request) {
        return api.post("/tokens", request).statusCode(201).extract().jsonPath();
    }
}
