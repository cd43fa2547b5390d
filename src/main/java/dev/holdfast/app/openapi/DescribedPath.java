package dev.holdfast.app.openapi;

import com.fasterxml.jackson.databind.JsonNode;
import dev.holdfast.platform.http.DescribedOperation;
import dev.holdfast.platform.http.ProblemResponses;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * A path of the OpenAPI document.
 *
 * @param openEnded whether its last variable may hold slashes
 * @param operations by HTTP method, in capitals
 */
record DescribedPath(List<String> segments, boolean openEnded, Map<String, DescribedOperation> operations) {
    static DescribedPath of(String template, JsonNode item) {
        Map<String, DescribedOperation> operations = new TreeMap<>();
        item.forEachEntry((method, operation) ->
                operations.put(method.toUpperCase(Locale.ROOT), DescribedOperation.parse(method, operation)));
        if (operations.containsKey("GET")) {
            operations.put("HEAD", operations.get("GET"));
        }
        return new DescribedPath(segmentsOf(template), item.findValue("x-multi-segment") != null, operations);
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
        // From the end, where paths differ.
        for (int i = segments.size() - 1; i >= 0; i--) {
            if (!segments.get(i).equals(given.get(i)) && !isVariable(segments.get(i))) {
                return false;
            }
        }
        return true;
    }

    /** Fails with a 405 if the path does not take the method. */
    DescribedOperation operation(String method) {
        DescribedOperation operation = operations.get(method);
        if (operation == null) {
            throw ProblemResponses.wrongMethod(operations.keySet());
        }
        return operation;
    }

    private static boolean isVariable(String segment) {
        return segment.startsWith("{");
    }
}
