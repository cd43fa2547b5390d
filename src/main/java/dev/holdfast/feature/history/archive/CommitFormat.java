package dev.holdfast.feature.history.archive;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.model.Sha;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;

/**
 * The placeholders of {@code export-subst} that the commit alone decides. Others, such as {@code %d}, depend on the refs, and would make
 * one commit's archive change over time. A keyword that has one of them is left whole, which build tools take for "not expanded".
 */
final class CommitFormat {
    private static final int ABBREVIATION = 7;

    private static final Map<String, String> DATE_FORMATS = Map.of(
            "d", "EEE MMM d HH:mm:ss uuuu xx",
            "D", "EEE, d MMM uuuu HH:mm:ss xx",
            "i", "uuuu-MM-dd HH:mm:ss xx",
            "I", "uuuu-MM-dd'T'HH:mm:ssXXX",
            "s", "uuuu-MM-dd");

    /** By placeholder, with one character for each byte. */
    private final Map<String, String> values = new HashMap<>();

    CommitFormat(CommitView commit) {
        put("%", "%");
        put("n", "\n");
        putIds("H", "h", List.of(commit.sha()));
        putIds("T", "t", List.of(commit.tree()));
        putIds("P", "p", commit.parents());
        putPerson("a", commit.author());
        putPerson("c", commit.committer());
        put("B", commit.message());
        put(
                "s",
                commit.message()
                        .lines()
                        .dropWhile(String::isBlank)
                        .takeWhile(line -> !line.isBlank())
                        .map(String::stripTrailing)
                        .collect(Collectors.joining(" ")));
    }

    /** What {@code $Format:…$} becomes. {@code reserve} is told each length that the result reaches, and may fail. */
    String expand(String keyword, IntConsumer reserve) {
        String format = keyword.substring("$Format:".length(), keyword.length() - 1);
        StringBuilder expanded = new StringBuilder();
        int copied = 0;
        for (int at = format.indexOf('%'); at >= 0; at = format.indexOf('%', copied)) {
            int length = format.startsWith("%a", at) || format.startsWith("%c", at) ? 3 : 2;
            String value = values.get(format.substring(at + 1, Math.min(format.length(), at + length)));
            if (value == null) {
                return keyword;
            }
            reserve.accept(expanded.append(format, copied, at).append(value).length());
            copied = at + length;
        }
        return expanded.append(format, copied, format.length()).toString();
    }

    private void putIds(String full, String abbreviated, List<Sha> ids) {
        put(full, ids.stream().map(Sha::hex).collect(Collectors.joining(" ")));
        put(
                abbreviated,
                ids.stream().map(id -> id.hex().substring(0, ABBREVIATION)).collect(Collectors.joining(" ")));
    }

    private void putPerson(String role, CommitView.Signature person) {
        put(role + "n", person.name());
        put(role + "e", person.email());
        put(role + "t", Long.toString(person.date().toEpochSecond()));
        DATE_FORMATS.forEach((letter, pattern) -> put(
                role + letter, DateTimeFormatter.ofPattern(pattern, Locale.US).format(person.date())));
    }

    private void put(String placeholder, String value) {
        values.put(placeholder, new String(value.getBytes(UTF_8), ISO_8859_1));
    }
}
