package dev.holdfast.app.openapi;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.ExpectedInput;
import dev.holdfast.platform.http.ExpectedInput.Body;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.function.Predicate;

/** One method of one path in the OpenAPI document. */
record DescribedOperation(boolean onlyReads, List<String> queryParameters, ExpectedInput input) {
    static DescribedOperation of(String method, JsonNode operation) {
        Predicate<JsonNode> isNumber = parameter -> parameter.at("/schema/type").asText().equals("integer");
        return new DescribedOperation(
                method.equals("get"),
                names(operation, "query", parameter -> true),
                new ExpectedInput(
                        body(operation), names(operation, "path", isNumber), names(operation, "query", isNumber)));
    }

    /** Refuses a query parameter that is unknown, repeated, or empty in a call that changes something. */
    void checkQuery(String uri) {
        new QueryStringDecoder(uri).parameters().forEach((name, values) -> {
            if (!queryParameters.contains(name)) {
                String known = queryParameters.isEmpty() ? "none" : String.join(", ", queryParameters);
                throw Input.invalid(name, "is not a parameter of this call, which takes " + known);
            }
            if (values.size() > 1) {
                throw Input.invalid(name, "is given more than once");
            }
            // An empty filter counts as no filter, so a script's unset variable would release or retry everything.
            if (values.get(0).isEmpty() && !onlyReads) {
                throw Input.invalid(name, "must not be empty. Give it a value, or leave it out");
            }
        });
    }

    /** A call that takes any media type other than JSON reads its body as a stream. */
    private static Body body(JsonNode operation) {
        JsonNode mediaTypes = operation.at("/requestBody/content");
        if (mediaTypes.isEmpty()) {
            return Body.NONE;
        }
        return mediaTypes.size() == 1 && mediaTypes.has("application/json") ? Body.JSON : Body.STREAM;
    }

    private static List<String> names(JsonNode operation, String place, Predicate<JsonNode> wanted) {
        return operation
                .path("parameters")
                .valueStream()
                .filter(parameter -> parameter.path("in").asText().equals(place) && wanted.test(parameter))
                .map(parameter -> parameter.path("name").asText())
                .sorted()
                .toList();
    }
}
