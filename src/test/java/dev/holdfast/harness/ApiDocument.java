package dev.holdfast.harness;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The OpenAPI document that a node serves. */
public record ApiDocument(JsonNode json) {
    /** One call. Its path is below the API's root, and has its variables in braces. */
    public record Operation(String method, String path, JsonNode json) {
        public String name() {
            return json.path("operationId").asText();
        }

        public List<String> queryParameters() {
            return json.path("parameters")
                    .valueStream()
                    .filter(parameter -> parameter.path("in").asText().equals("query"))
                    .map(parameter -> parameter.path("name").asText())
                    .toList();
        }

        @Override
        public String toString() {
            return method + " " + path;
        }
    }

    public static ApiDocument of(Node node) {
        String text = new Api(node.url(), null)
                .get("/q/openapi?format=json")
                .statusCode(200)
                .extract()
                .asString();
        return new ApiDocument(Unchecked.get(() -> new ObjectMapper().readTree(text)));
    }

    public List<Operation> operations() {
        List<Operation> operations = new ArrayList<>();
        json.get("paths")
                .forEachEntry((path, item) -> item.forEachEntry((method, operation) -> operations.add(
                        new Operation(method.toUpperCase(Locale.ROOT), path.replace("/api/v1", ""), operation))));
        return operations;
    }

    /** What a {@code $ref} points at, or else the node itself. */
    public JsonNode resolve(JsonNode node) {
        return node.has("$ref") ? json.at(node.get("$ref").asText().substring(1)) : node;
    }
}
