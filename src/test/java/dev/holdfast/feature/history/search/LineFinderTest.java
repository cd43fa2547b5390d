package dev.holdfast.feature.history.search;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryBudget;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The shortcuts of a search lose no line, and no pattern takes long to compile or to match. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LineFinderTest {
    private static final List<String> LETTERS =
            List.of("a", "a", "A", "b", "k", "\u212a", "\u00e9", "\u00c9", ".", "]");
    private static final List<String> ATOMS = List.of(
            "a", "a", "A", "b", "ab", "k", "\u00e9", ".", "\\.", "[Aa]", "[^]a]", "[]b-k]", "\\x61", "\\Qa.\\E", "\\S");
    private static final List<String> REPEATS = List.of("", "", "", "", "", "*", "+", "?", "{2}", "{0,2}", "+?");

    private final Random random = new Random(1);

    @Test
    void randomQueriesFindTheLinesThatTheJdksPatternsFind() {
        for (int round = 0; round < 1500; round++) {
            boolean regex = random.nextBoolean();
            boolean ignoreCase = random.nextBoolean();
            String query = regex ? alternatives(2) : letters(1 + random.nextInt(4));
            List<String> lines =
                    Stream.generate(() -> letters(random.nextInt(14))).limit(30).toList();
            Pattern reference = Pattern.compile(
                    regex ? query : Pattern.quote(query),
                    ignoreCase ? Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE : 0);

            assertThat(find(query, regex, ignoreCase, String.join("\n", lines) + "\n", () -> {}))
                    .as("%s, regex %s, ignore case %s", query, regex, ignoreCase)
                    .isEqualTo(lines.stream().filter(reference.asPredicate()).toList());
        }
    }

    @Test
    void alternativesThatBeginAlikeKeepTheirOwnCase() {
        assertThat(find("Ab|[Aa]c", true, false, "ac\nab\nAb", () -> {})).containsExactly("ac", "Ab");
    }

    @Test
    void aLiteralThatNearlyMatchesEverywhereTakesOnePass() {
        String half = "a".repeat(200);
        assertThat(find(half + half + "b" + "a".repeat(100), false, true, "a".repeat(20 << 20), () -> {}))
                .isEmpty();
    }

    @Test
    void theReadsLimitEndsAMatchWithinOneLine() {
        Runnable limit = () -> {
            throw new CancellationException();
        };
        assertThatThrownBy(() -> find("(a?){200}[bc]", true, false, "a".repeat(10 << 20), limit))
                .isInstanceOf(CancellationException.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "((a{1000}){1000}){1000}",
                "(a{1000})(?i){1000}",
                "(a{1000})\\Q\\E{1000}",
                "(|{1000}){600}",
                "([)]{1000}){1000}",
                "(?i)\u1c80",
                "(?i:[\\x{100}-\\x{2000}])",
                "(?i)\\Q\u1c88",
                "(?i)[^\\t-\uffff]",
                "(",
                "a)",
                "[a",
                "a\\",
                "(a)\\1",
                "*"
            })
    void aPatternThatIsMalformedOrTooCostlyIsRefused(String pattern) {
        assertThatThrownBy(() -> find(pattern, true, false, "a", () -> {}))
                .isInstanceOfSatisfying(
                        Problem.class, problem -> assertThat(problem.fields()).containsEntry("field", "q"));
    }

    @Test
    void thePatternsAtTheLimitsCompileAndMatch() {
        List.of(
                        "(".repeat(255) + "a" + ")".repeat(255),
                        "a{0,1000}b{0,990}",
                        "(a?){490}",
                        "(){0,990}",
                        "(|){0,390}",
                        "(?i)[\\x00-\\x{1c7f}\\x{1c89}-\\x{10ffff}]",
                        "(?i)\\pL|\\p{Cyrillic}|\\p{Ll}",
                        "a|((a{1\\Q\\E000}){\\Q1000\\E}){1\\Q\\E000}")
                .forEach(pattern ->
                        assertThat(find(pattern, true, false, "a", () -> {})).containsExactly("a"));
    }

    private static List<String> find(String query, boolean regex, boolean ignoreCase, String text, Runnable limit) {
        LineFinder finder =
                new LineFinder(SearchQuery.parse(query, regex, ignoreCase), new MemoryBudget(1 << 30).claim(), limit);
        byte[] block = text.getBytes(UTF_8);
        finder.reset(block, 0, block.length);
        List<String> lines = new ArrayList<>();
        while (finder.next()) {
            lines.add(new String(block, finder.start(), finder.end() - finder.start(), UTF_8));
        }
        return lines;
    }

    private String alternatives(int depth) {
        return Stream.generate(() -> sequence(depth))
                .limit(1 + random.nextInt(5) / 2)
                .collect(Collectors.joining("|"));
    }

    private String sequence(int depth) {
        String items = Stream.generate(
                        () -> (depth > 0 && random.nextInt(6) == 0 ? "(" + alternatives(depth - 1) + ")" : pick(ATOMS))
                                + pick(REPEATS))
                .limit(1 + random.nextInt(4))
                .collect(Collectors.joining());
        return depth == 2 && random.nextInt(8) == 0 ? "^" + items + "$" : items;
    }

    private String letters(int count) {
        return Stream.generate(() -> pick(LETTERS)).limit(count).collect(Collectors.joining());
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
