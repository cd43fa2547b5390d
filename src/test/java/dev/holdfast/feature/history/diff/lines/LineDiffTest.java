package dev.holdfast.feature.history.diff.lines;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.RawText;
import org.junit.jupiter.api.Test;

class LineDiffTest {
    private final Random random = new Random(1);

    @Test
    void theEditsOfRandomTextsLeadFromOneToTheOther() {
        for (int round = 0; round < 5000; round++) {
            int kinds = 1 + random.nextInt(8);
            requireCorrect(lines(random.nextInt(40), kinds), lines(random.nextInt(40), kinds));
        }
    }

    @Test
    void soDoTheEditsOfASearchThatGivesUp() {
        for (int round = 0; round < 60; round++) {
            int kinds = 2 + random.nextInt(60);
            requireCorrect(lines(random.nextInt(3000), kinds), lines(random.nextInt(1 << random.nextInt(13)), kinds));
        }
    }

    @Test
    void linesAreCutAndCountedAsJGitDoes() {
        byte[] alphabet = {'\n', '\n', 0x0b, (byte) 0x8a, 0, 'a'};
        for (int round = 0; round < 2000; round++) {
            byte[] content = new byte[random.nextInt(400)];
            for (int i = 0; i < content.length; i++) {
                content[i] = alphabet[random.nextInt(1 + round % alphabet.length)];
            }
            TextLines text = TextLines.of(content);
            RawText expected = new RawText(content);

            assertThat(TextLines.count(content)).isEqualTo(text.size()).isEqualTo(expected.size());
            for (int line = 0; line < text.size(); line++) {
                assertThat(text.bytes(line).equals(expected.getRawString(line))).isTrue();
            }
        }
    }

    private static void requireCorrect(List<String> before, List<String> after) {
        List<String> applied = new ArrayList<>();
        int line = 0;
        for (Edit edit : new LineDiff().between(text(before), text(after))) {
            applied.addAll(before.subList(line, edit.getBeginA()));
            applied.addAll(after.subList(edit.getBeginB(), edit.getEndB()));
            line = edit.getEndA();
        }
        applied.addAll(before.subList(line, before.size()));
        assertThat(applied).isEqualTo(after);
    }

    private List<String> lines(int count, int kinds) {
        return random.ints(count, 0, kinds).mapToObj(kind -> "x".repeat(kind) + "\n").toList();
    }

    private static TextLines text(List<String> lines) {
        return TextLines.of(String.join("", lines).getBytes(UTF_8));
    }
}
