package dev.holdfast.feature.history.search;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.holdfast.platform.errors.Input;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A query compiled for RE2.
 *
 * @param literals every line that matches holds one of these. Empty if no such literals are known
 */
record Regex(Pattern pattern, List<Literal> literals) {
    /** RE2's memory, its depth of recursion and its time for each character all grow with the size of the pattern. */
    private static final int MAX_SIZE = 2000;

    private static final String NOT_UTF8 = "\\x{" + Integer.toHexString(LineMatcher.NOT_UTF8) + "}";

    /** Fails with {@code invalid_argument} if the pattern is malformed, or if compiling it would not be quick. */
    static Regex of(SearchQuery query) {
        List<RegexToken> tokens = RegexToken.split(query.regex() ? query.text() : Pattern.quote(query.text()));
        RegexOutline outline = RegexOutline.of(tokens);
        if (outline.size() > MAX_SIZE) {
            throw Input.invalid("q", "must have at most " + MAX_SIZE + " parts once its repetitions are written out");
        }
        boolean anyCase = query.ignoreCase() || tokens.stream().anyMatch(RegexToken::setsIgnoreCase);
        // RE2/J loops for ever when it looks for the other cases of these old Cyrillic letters.
        if (anyCase && tokens.stream().anyMatch(token -> token.namesAnyOf(0x1c80, 0x1c88))) {
            throw Input.invalid("q", "must not hold U+1C80 to U+1C88, even within a range, if letter case is ignored");
        }
        Pattern pattern = compile(tokens, query.ignoreCase());
        List<Literal> literals = outline.required().stream()
                .flatMap(text -> (anyCase ? Literal.inAnyCase(text) : List.of(new Literal(text.getBytes(UTF_8), false)))
                        .stream())
                .toList();
        return new Regex(pattern, literals);
    }

    private static Pattern compile(List<RegexToken> tokens, boolean ignoreCase) {
        try {
            String source = tokens.stream().map(Regex::rewritten).collect(Collectors.joining());
            return Pattern.compile(source, ignoreCase ? Pattern.CASE_INSENSITIVE : 0);
        } catch (PatternSyntaxException e) {
            throw Input.invalid("q", "is not a regular expression in RE2's syntax: " + e.getDescription());
        }
    }

    /** As in Git, no wildcard or negated class matches bytes that are not UTF-8. */
    private static String rewritten(RegexToken token) {
        String text = token.text();
        if (text.startsWith("[^")) {
            return "[^" + NOT_UTF8 + (text.startsWith("[^]") || text.startsWith("[^-") ? "\\" : "") + text.substring(2);
        }
        return switch (text) {
            case "." -> "[^" + NOT_UTF8 + "]";
            case "\\D", "\\S", "\\W" -> "[^" + NOT_UTF8 + "\\" + Character.toLowerCase(text.charAt(1)) + "]";
            // RE2/J merges the beginnings of alternatives, and then takes the [Aa] of Ab|[Aa]c for A. A group keeps
            // them apart.
            case "|" -> "|()";
            default -> text;
        };
    }
}
