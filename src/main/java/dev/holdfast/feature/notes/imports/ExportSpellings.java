package dev.holdfast.feature.notes.imports;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigInteger;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Rewrites the values that export tools spell differently from the API. CSV converters write {@code "7"} for a number, and an empty string
 * for null. Data frames write {@code 7.0} in any column that has a null. A number that may have lost digits, such as {@code 1.23457E+11},
 * is left as it is, and is refused later.
 */
final class ExportSpellings {
    private static final List<String> NUMBERS = List.of(
            "/project_id",
            "/namespace_id",
            "/organization_id",
            "/position/repository_id",
            "/position/line",
            "/position/old_line");

    /** These fields may also be text, which is never rewritten. */
    private static final List<String> IDS = List.of("/noteable/id", "/discussion_id", "/external_id");

    private static final List<String> TIMES = List.of("/created_at", "/updated_at", "/resolved_at");

    /** A whole number. With a point it may have only the 15 digits that a double holds. {@code 7.000} might mean seven thousand. */
    private static final Pattern WHOLE = Pattern.compile("(-?\\d{1,30})|(-?\\d{1,15})\\.00?");

    private ExportSpellings() {}

    static void normalize(ObjectNode note) {
        NUMBERS.forEach(path -> blankToNull(note, path));
        TIMES.forEach(path -> blankToNull(note, path));
        NUMBERS.forEach(path -> toInteger(note, path));
        IDS.stream().filter(path -> note.at(path).isNumber()).forEach(path -> toInteger(note, path));
    }

    private static void blankToNull(ObjectNode note, String path) {
        JsonNode value = note.at(path);
        if (value.isTextual() && value.textValue().isBlank()) {
            replace(note, path, NullNode.getInstance());
        }
    }

    private static void toInteger(ObjectNode note, String path) {
        Matcher whole = WHOLE.matcher(note.at(path).asText().strip());
        if (whole.matches()) {
            replace(note, path, note.numberNode(new BigInteger(whole.group(whole.group(1) == null ? 2 : 1))));
        }
    }

    private static void replace(ObjectNode note, String path, JsonNode value) {
        int slash = path.lastIndexOf('/');
        ((ObjectNode) note.at(path.substring(0, slash))).set(path.substring(slash + 1), value);
    }
}
