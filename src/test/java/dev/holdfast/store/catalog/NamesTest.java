package dev.holdfast.store.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.Problem;
import java.net.URI;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamesTest {
    private static final List<String> PIECES = List.of(
            "a",
            "/",
            "/",
            ".",
            "..",
            "é",
            "😀",
            " ",
            "+",
            "%",
            "%2F",
            "?",
            "#",
            "\\",
            "\n",
            "\0",
            "\ud800",
            "é".repeat(300));
    private static final Pattern BAD = Pattern.compile("(^|/)\\.{0,2}(/|\\z)|[\\p{Cc}\\p{Cs}]");

    @ParameterizedTest
    @CsvSource({"1, @holdfast/6b/86/1", "2, @holdfast/d4/73/2", "54771, @holdfast/6f/96/54771"})
    void aReplicasPathFollowsFromTheIdAlone(long id, String path) {
        assertThat(Repository.replicaPath(new RepositoryId(id))).isEqualTo(path);
    }

    @Test
    void aNameIsEitherRefusedByFieldOrSurvivesItsCloneUrl() {
        Random random = new Random(11);
        for (int round = 0; round < 5000; round++) {
            String path = random.ints(random.nextInt(6), 0, PIECES.size())
                    .mapToObj(PIECES::get)
                    .collect(Collectors.joining());
            if (BAD.matcher(path).find() || path.getBytes(UTF_8).length > 1024) {
                assertThatThrownBy(() -> RepositoryName.parse(null, "to", path))
                        .as(path)
                        .isInstanceOf(Problem.class)
                        .hasMessageContaining("to must");
            } else {
                URI url = URI.create(GitPath.of(RepositoryName.parse(null, "to", path)));
                assertThat(url.normalize().getPath()).isEqualTo("/git/default/" + path);
            }
        }
    }
}
