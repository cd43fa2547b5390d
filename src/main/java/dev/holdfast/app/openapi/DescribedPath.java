package dev.holdfast.app.openapi;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.http.ProblemResponses;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * A path of the OpenAPI document.
 *
 * @param openEnded whether its last variable may hold slashes
 * @param parameters for each method, the names of its query parameters
 */
record DescribedPath(List<String> segments, boolean openEnded, Map<String, List<String>> parameters) {
    private static final List<String> READS = List.of("GET", "HEAD");

    static DescribedPath of(String template, JsonNode item) {
        Map<String, List<String>> parameters = new TreeMap<>();
        item.forEachEntry((method, operation) -> parameters.put(method.toUpperCase(Locale.ROOT), queryOf(operation)));
        if (parameters.containsKey("GET")) {
            parameters.put("HEAD", parameters.get("GET"));
        }
        return new DescribedPath(segmentsOf(template), item.findValue("x-multi-segment") != null, parameters);
    }

    /** A slash at the end makes no segment. */
    static List<String> segmentsOf(String path) {
        return List.of(path.split("/", 0));
    }

    long variables() {
        return segments.stream().filter(DescribedPath::isVariable).count();
    }

    boolean matches(List<String> given) {
        if (openEnded ? given.size() < segments.size() : given.size() != segments.size()) {
            return false;
        }
        for (int i = 0; i < segments.size(); i++) {
            if (!isVariable(segments.get(i)) && !segments.get(i).equals(given.get(i))) {
                return false;
            }
        }
        return true;
    }

    /** Throws the problem of a request that is not as described. */
    void check(String method, String uri) {
        List<String> known = parameters.get(method);
        if (known == null) {
            throw ProblemResponses.wrongMethod(parameters.keySet());
        }
        new QueryStringDecoder(uri).parameters().forEach((name, values) -> {
            if (!known.contains(name)) {
                throw Input.invalid(
                        name,
                        "is not a parameter of this call, which takes "
                                + (known.isEmpty() ? "none" : String.join(", ", known)));
            }
            if (values.size() > 1) {
                throw Input.invalid(name, "is given more than once");
            }
            // An empty filter counts as none, so a script's unset variable would widen a release or a retry to
            // everything.
            if (values.get(0).isEmpty() && !READS.contains(method)) {
                throw Input.invalid(name, "must not be empty. Give it a value, or leave it out");
            }
        });
    }

    private static List<String> queryOf(JsonNode operation) {
        return operation
                .path("parameters")
                .valueStream()
                .filter(parameter -> parameter.path("in").asText().equals("query"))
                .map(parameter -> parameter.path("name").asText())
                .sorted()
                .toList();
    }

    private static boolean isVariable(String segment) {
        return segment.startsWith("{");
    }
}
