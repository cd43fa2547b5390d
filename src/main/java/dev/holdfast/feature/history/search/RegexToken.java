package dev.holdfast.feature.history.search;

import dev.holdfast.platform.errors.Input;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One piece of a pattern in RE2's syntax. RE2/J does not show its own parse, and has no limits of its own. */
record RegexToken(Kind kind, String text) {
    private static final String ESCAPE = "\\\\(?:[pPx]\\{[^}]*+}|[pP].|x..|[0-7]{1,3}|.)";
    private static final String NAMED_CLASS = "\\[:\\^?[a-z]++:]|\\\\[dDsSwW]|\\\\[pP](?:\\{[^}]*+}|.)";
    private static final String NUMBER = "(?:0|[1-9]\\d*+)";

    /** One member of a class in brackets. A character or a range fills the two groups. */
    private static final Pattern MEMBER =
            Pattern.compile(NAMED_CLASS + "|(" + ESCAPE + "|.)(?:-(" + ESCAPE + "|[^]]))?", Pattern.DOTALL);

    /** In the order in which they are tried. */
    enum Kind {
        QUOTED("\\\\Q.*?(?:\\\\E|\\z)"),
        FLAGS("\\(\\?[a-zA-Z-]*+\\)"),
        OPEN("\\((?:\\?P?<\\w*+>|\\?[a-zA-Z-]*+:)?"),
        CLOSE("\\)"),
        OR("\\|"),
        REPEAT("(?:[*+?]|\\{" + NUMBER + "(?:," + NUMBER + "?)?})\\??"),
        CLASS("\\[\\^?+(?>" + MEMBER.pattern() + ")(?>(?!])(?:" + MEMBER.pattern() + "))*+]"),
        /** A character that stands for itself. */
        LITERAL("\\\\\\p{Punct}|[^\\\\.^$\\[]"),
        OTHER(ESCAPE + "|[.^$]");

        private final Pattern syntax;

        Kind(String syntax) {
            this.syntax = Pattern.compile(syntax, Pattern.DOTALL);
        }
    }

    /** Quoted text becomes a literal for each character, and an empty quote that keeps the tokens around it apart. */
    static List<RegexToken> split(String pattern) {
        List<RegexToken> tokens = new ArrayList<>();
        for (int at = 0; at < pattern.length(); ) {
            RegexToken token = first(pattern.substring(at));
            at += token.text.length();
            if (token.kind == Kind.QUOTED) {
                token.text
                        .substring(2, token.text.length() - (token.text.endsWith("\\E") ? 2 : 0))
                        .codePoints()
                        .forEach(c -> tokens.add(new RegexToken(Kind.LITERAL, "\\Q" + Character.toString(c) + "\\E")));
                tokens.add(new RegexToken(Kind.QUOTED, "\\Q\\E"));
            } else {
                tokens.add(token);
            }
        }
        return tokens;
    }

    /** The character that a literal stands for. */
    String character() {
        if (text.startsWith("\\Q")) {
            return text.substring(2, text.length() - 2);
        }
        return text.startsWith("\\") ? text.substring(1) : text;
    }

    /** Whether a repetition allows its operand to be absent. */
    boolean isOptional() {
        return text.startsWith("*") || text.startsWith("?") || text.startsWith("{0");
    }

    /** How many copies of its operand RE2 compiles a repetition to. */
    long copies() {
        return Pattern.compile("\\d{1,9}")
                .matcher(text)
                .results()
                .mapToLong(count -> Long.parseLong(count.group()))
                .reduce(1, Math::max);
    }

    boolean setsIgnoreCase() {
        return (kind == Kind.FLAGS || kind == Kind.OPEN) && text.matches("\\(\\?[a-zA-Z]*i[a-zA-Z-]*[:)]");
    }

    /** Whether the token names a character between these two, by itself or within a range. Both must lie beyond octal escapes. */
    boolean namesAnyOf(int low, int high) {
        String members = kind == Kind.CLASS ? text.substring(text.startsWith("[^") ? 2 : 1, text.length() - 1) : text;
        return MEMBER.matcher(members)
                .results()
                .filter(member -> member.group(1) != null)
                .anyMatch(member -> codePoint(member.group(1)) <= high && codePoint(lastOf(member)) >= low);
    }

    private static RegexToken first(String pattern) {
        for (Kind kind : Kind.values()) {
            Matcher token = kind.syntax.matcher(pattern);
            if (token.lookingAt()) {
                return new RegexToken(kind, token.group());
            }
        }
        throw Input.invalid("q", "is not a regular expression: it ends within brackets or after a backslash");
    }

    private static String lastOf(MatchResult range) {
        return range.group(range.group(2) == null ? 1 : 2);
    }

    /** Exact for all but the short escapes, whose characters lie below U+0200 anyway. */
    private static int codePoint(String character) {
        return character.matches("\\\\x\\{0*\\p{XDigit}{1,6}}")
                ? Integer.parseInt(character, 3, character.length() - 1, 16)
                : character.codePointBefore(character.length());
    }
}
