package dev.holdfast.harness;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.restassured.response.ExtractableResponse;
import java.util.List;
import java.util.Map;

/** Reads {@code /q/health}. */
public final class Health {
    private Health() {}

    /** The check's detail, which is empty while it is up. */
    public static String whyDown(Node node, String name) {
        ExtractableResponse<?> answer = node.management().get("/q/health").extract();
        List<Map<String, Object>> checks = answer.path("checks");
        Map<String, Object> check = checks.stream()
                .filter(each -> name.equals(each.get("name")))
                .findFirst()
                .orElseThrow();
        if ("UP".equals(check.get("status"))) {
            return "";
        }
        assertThat(answer.statusCode()).isEqualTo(503);
        return (String) ((Map<?, ?>) check.get("data")).get("detail");
    }

    public static void awaitDown(Node node, String name, String reason) {
        await().untilAsserted(() -> assertThat(whyDown(node, name)).contains(reason));
    }

    public static void awaitUp(Node node) {
        await().untilAsserted(() -> node.management().get("/q/health").statusCode(200));
    }
}
