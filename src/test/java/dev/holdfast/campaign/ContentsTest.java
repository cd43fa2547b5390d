package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.campaign.Call.Result;
import dev.holdfast.harness.TinyPush;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ContentsTest {
    private final TinyPush whole = new TinyPush();

    @Test
    void aFetchIsSoundOnlyWithAnIntactPackOfTheWholeHistory() throws IOException {
        String pack = packOf(whole);
        char[] flipped = pack.toCharArray();
        flipped[20] = (char) (flipped[20] ^ 1);
        TinyPush parentless = new TinyPush(whole.tip());

        assertThat(Contents.ofFetch(answer("\1" + pack), whole.tip())).isEqualTo(Result.OK);
        assertThat(Contents.ofFetch(answer("\1" + new String(flipped)), whole.tip()))
                .isEqualTo(Result.GARBLED);
        assertThat(Contents.ofFetch(answer("\1" + pack.substring(0, 100)), whole.tip()))
                .isEqualTo(Result.GARBLED);
        assertThat(Contents.ofFetch(answer("\1" + pack), parentless.tip())).isEqualTo(Result.GARBLED);
        assertThat(Contents.ofFetch(answer("\1" + packOf(parentless)), parentless.tip()))
                .isEqualTo(Result.GARBLED);
    }

    @Test
    void aFetchThatReportsAnErrorServedNothing() {
        assertThat(Contents.ofFetch(answer("\3corrupt: a pack is damaged"), whole.tip()))
                .isEqualTo(Result.REFUSED);
        assertThat(Contents.ofFetch(line("ERR want 1 not valid: the repository has no such object"), whole.tip()))
                .isEqualTo(Result.NO_COMMIT);
    }

    private static String packOf(TinyPush push) throws IOException {
        return new String(push.body(Call.NO_REF, List.of()), ISO_8859_1).substring("0000".length());
    }

    private static String answer(String band) {
        return line("packfile\n") + line(band) + "0000";
    }

    private static String line(String text) {
        return "%04x".formatted(text.length() + 4) + text;
    }
}
