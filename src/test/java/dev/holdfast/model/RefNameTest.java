package dev.holdfast.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Git;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RefNameTest {
    private static final List<String> PLAIN = List.of("a", "b/", "é", "😀", "-", ".", "/", "@", "{", "lock", ".lock");
    private static final List<String> ODD = List.of(
            " ", "~", "^", ":", "?", "*", "[", "]", "\\", "\t", "\177", "\"", "<", "|", ".git", "CON", "HEAD", "%");

    @Test
    void aNameBelowRefsIsValidExactlyWhenGitSaysSo() {
        Random random = new Random(5);
        Git git = Git.empty("");
        int valid = 0;
        for (int round = 0; round < 200; round++) {
            String name = random.ints(1 + random.nextInt(4), 0, 6)
                    .mapToObj(kind -> kind == 0 ? ODD : PLAIN)
                    .map(pieces -> pieces.get(random.nextInt(pieces.size())))
                    .collect(Collectors.joining("", "refs/", ""));
            boolean gitAccepts = git.attempt("check-ref-format", name).succeeded();
            assertThat(accepts(name)).as(name).isEqualTo(gitAccepts);
            valid += gitAccepts ? 1 : 0;
        }
        assertThat(valid).isBetween(40, 160);
    }

    @Test
    void aNameMustFitAClientsFileSystem() {
        assertThat(accepts("refs/heads/" + "é".repeat(125))).isTrue();
        assertThat(accepts("refs/heads/" + "é".repeat(126))).isFalse();
        assertThat(accepts("refs/" + "a/".repeat(510) + "a")).isFalse();
    }

    @ParameterizedTest
    @CsvSource({
        "refs/keep-around, true",
        "refs/keep-around/x, true",
        "refs/keep-arounds, false",
        "refs/heads/keep-around/x, false"
    })
    void whatWouldStandInThePinsWayIsReserved(String name, boolean reserved) {
        assertThat(new RefName(name).reserved()).isEqualTo(reserved);
    }

    private static boolean accepts(String name) {
        try {
            return Input.refName("name", name).value().equals(name);
        } catch (Problem refused) {
            return false;
        }
    }
}
