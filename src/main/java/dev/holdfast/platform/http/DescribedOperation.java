package dev.holdfast.platform.http;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.platform.errors.Input;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What one API call takes, according to the OpenAPI document. {@code RequestValidator} attaches it to each request for that call.
 *
 * @param pathNumbers the names of the path parameters that are whole numbers
 * @param queryNumbers the names of the query parameters that are whole numbers
 * @param queryFlags the names of the query parameters that are true or false
 */
public record DescribedOperation(
        boolean isGet,
        Body body,
        List<String> queryParameters,
        List<String> pathNumbers,
        List<String> queryNumbers,
        List<String> queryFlags) {
    public enum Body {
        NONE,
        /** One JSON object, which {@link JsonBodies} reads into memory. */
        JSON,
        /** A stream of any size, which the resource method reads by itself. */
        STREAM
    }

    public static DescribedOperation parse(String method, JsonNode operation) {
        return new DescribedOperation(
                method.equals("get"),
                body(operation),
                names(operation, "query", parameter -> true),
                names(operation, "path", ofType("integer")),
                names(operation, "query", ofType("integer")),
                names(operation, "query", ofType("boolean")));
    }

    /** Null if the request is no API call, such as a request of Git's. */
    static @Nullable DescribedOperation of(RoutingContext request) {
        return request.get(DescribedOperation.class.getName());
    }

    public void attachTo(RoutingContext request) {
        request.put(DescribedOperation.class.getName(), this);
    }

    /** Refuses a query parameter that is unknown, repeated, or empty in a call that changes something. */
    public void checkQuery(String uri) {
        new QueryStringDecoder(uri).parameters().forEach((name, values) -> {
            if (!queryParameters.contains(name)) {
                String known = queryParameters.isEmpty() ? "none" : String.join(", ", queryParameters);
                throw Input.invalid(name, "is not a parameter of this call, which takes " + known);
            }
            if (values.size() > 1) {
                throw Input.invalid(name, "is given more than once");
            }
            // An empty filter counts as no filter, so a script's unset variable would release or retry everything.
            if (values.get(0).isEmpty() && !isGet) {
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

    private static Predicate<JsonNode> ofType(String type) {
        return parameter -> parameter.at("/schema/type").asText().equals(type);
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
