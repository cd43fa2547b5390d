package dev.holdfast.feature.imports;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import java.util.Base64;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The URLs are only parsed. Nothing is resolved or called. */
class SourceUrlTest {
    private static final String REFS = "/info/refs?service=git-upload-pack";

    private final SourceUrl source =
            SourceUrl.parse("https://alice:p%40ss@git.invalid/app/?token=t%2Fk#part", null, null);

    @Test
    void requestsHaveTheCredentialsAndTheShownUrlHasNone() {
        assertThat(source).hasToString("https://git.invalid/app");
        assertThat(source.refs()).hasToString("https://alice:p%40ss@git.invalid/app" + REFS + "&token=t%2Fk");
        assertThat(SourceUrl.stored(source.reveal()).uploadPack())
                .hasToString("https://alice:p%40ss@git.invalid/app/git-upload-pack?token=t%2Fk");
        assertThat(source.hasCredentials()).isTrue();
        assertThat(SourceUrl.parse("http://git.invalid/app", "", "").hasCredentials())
                .isFalse();
    }

    @Test
    void aFieldTakesThePlaceOfItsPartOfTheUrl() {
        assertThat(SourceUrl.parse("http://alice:old@git.invalid/app", null, "n+ w/@")
                        .reveal())
                .isEqualTo("http://alice:n%2B%20w%2F%40@git.invalid/app");
    }

    @ParameterizedTest
    @CsvSource({
        "/app.git, https://alice:p%40ss@git.invalid/app.git?token=t%2Fk",
        "https://GIT.invalid:443/b, https://alice:p%40ss@GIT.invalid:443/b?token=t%2Fk",
        "https://git.invalid:8443/b, https://git.invalid:8443/b",
        "https://other:one@git.invalid:8443/b, https://git.invalid:8443/b"
    })
    void aRedirectOnTheHostIsFollowedAndCredentialsStayWithTheirOrigin(String location, String expected) {
        assertThat(source.redirectedTo(location + REFS + "&token=t%2Fk").reveal())
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/secret", "12/secret", "12?secret", "#secret", "a@b/secret"})
    void aPasswordThatWouldPassForAPathIsRefusedWithoutBeingQuoted(String password) {
        assertThatThrownBy(() -> SourceUrl.parse("https://alice:" + password + "@git.invalid/app", null, null))
                .hasMessageContaining("%40")
                .hasMessageNotContainingAny("alice", "secret");
    }

    @Test
    void aPathMayHaveAnAtSignWhereNoPasswordCanBeMeant() {
        assertThat(SourceUrl.parse("https://git.invalid/@alice/app", null, null))
                .hasToString("https://git.invalid/@alice/app");
    }

    @Test
    void aRedirectMayAddTls() {
        assertThat(SourceUrl.parse("http://git.invalid/app", "alice", "pass")
                        .redirectedTo("https://git.invalid/app" + REFS)
                        .reveal())
                .isEqualTo("https://git.invalid/app");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "https://other.invalid/app" + REFS,
                "//other.invalid/app" + REFS,
                "https://sub.git.invalid/app" + REFS,
                "https://git.invalid@other.invalid/app" + REFS,
                "http://git.invalid/app" + REFS,
                "file:///app" + REFS,
                "ssh://git.invalid/app" + REFS,
                "/sign-in?token=t%2Fk"
            })
    void anyOtherRedirectIsRefusedForGood(String location) {
        assertThatThrownBy(() -> source.redirectedTo(location))
                .matches(failure -> Cause.of((Problem) failure) == Cause.REFUSED)
                .hasMessageNotContaining("t%2Fk");
    }

    @Test
    void whatTheSourceSaysIsScrubbedAndBounded() {
        String basic = Base64.getEncoder().encodeToString("alice:p@ss".getBytes(UTF_8));

        assertThat(source.quote("no\r\n\u001balice p@ss p%40ss t/k t%2fk " + basic))
                .isEqualTo("no *** *** *** *** *** ***==");
        assertThat(source.quote("p@ss".repeat(1000)))
                .hasSizeLessThanOrEqualTo(300)
                .doesNotContain("p", "s");
    }
}
