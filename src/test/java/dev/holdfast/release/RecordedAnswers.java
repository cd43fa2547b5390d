package dev.holdfast.release;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.harness.Api;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What a release answered to some reads. A later build may add fields to those answers, and may change nothing else. */
final class RecordedAnswers {
    private final Map<String, JsonNode> byPath = new LinkedHashMap<>();

    RecordedAnswers(Api api, List<String> paths) {
        paths.forEach(path -> byPath.put(path, read(api, path)));
    }

    void assertRepeatedBy(Api api) {
        byPath.forEach((path, before) -> assertContains(path + " ", read(api, path), before));
    }

    private static JsonNode read(Api api, String path) {
        return api.get(path).statusCode(200).extract().as(JsonNode.class);
    }

    private static void assertContains(String where, JsonNode now, JsonNode before) {
        if (before.isObject()) {
            before.properties()
                    .forEach(field ->
                            assertContains(where + "/" + field.getKey(), now.path(field.getKey()), field.getValue()));
        } else if (before.isArray()) {
            assertThat(now).as(where).hasSameSizeAs(before);
            for (int i = 0; i < before.size(); i++) {
                assertContains(where + "/" + i, now.path(i), before.get(i));
            }
        } else {
            assertThat(now.toString()).as(where).isEqualTo(before.toString());
        }
    }
}
