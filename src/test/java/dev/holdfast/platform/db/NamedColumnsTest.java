package dev.holdfast.platform.db;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Unchecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the rule in {@link Sql}: no star among the columns that a statement gives. One in a subquery does no harm. */
class NamedColumnsTest {
    private static final Pattern LITERAL = Pattern.compile("(?s)\"\"\".*?\"\"\"|\"(?:[^\"\\\\\\n]|\\\\.)*+\"");
    private static final Pattern PARENTHESES = Pattern.compile("\\([^()]*\\)");
    private static final Pattern STAR =
            Pattern.compile("(SELECT|DISTINCT|RETURNING)\\s+(\\w+\\.)?\\*|,\\s+(\\w+\\.)?\\*(,|\\s+FROM)|^\"\\*, ");

    @Test
    void noStatementThatStaysPreparedGivesAStar() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("src/main/java"))) {
            assertThat(files.filter(Files::isRegularFile)
                            // What runs on a migration's database is never kept prepared.
                            .filter(file -> !file.toString().matches(".*/migrations/(rules|postgres)/.*"))
                            .flatMap(file -> stars(Unchecked.get(() -> Files.readString(file)))
                                    .map(statement -> file.getFileName() + ": " + statement)))
                    .isEmpty();
        }
    }

    @Test
    void onlyAStarInTheResultCounts() {
        assertThat(stars("""
                f("SELECT * FROM jobs", "UPDATE jobs SET a = 1 RETURNING *", "SELECT a, held.* FROM held",
                  "SELECT count(*), 2 * a FROM (SELECT * FROM jobs) found")""")).hasSize(3);
    }

    private static Stream<String> stars(String source) {
        return LITERAL.matcher(source)
                .results()
                .map(MatchResult::group)
                .filter(literal -> STAR.matcher(outermost(literal)).find());
    }

    private static String outermost(String sql) {
        String shorter = PARENTHESES.matcher(sql).replaceAll("");
        return shorter.equals(sql) ? sql : outermost(shorter);
    }
}
