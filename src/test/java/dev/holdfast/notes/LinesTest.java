package dev.holdfast.notes;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class LinesTest {
    @Test
    void howAStreamIsChunkedDoesNotChangeItsLines() {
        Random random = new Random(1);
        for (int round = 0; round < 200; round++) {
            String text = random.ints(random.nextInt(60), 0, 4)
                    .mapToObj(List.of("\n", "a", "é", "🎉")::get)
                    .collect(Collectors.joining());
            Buffer bytes = Buffer.buffer(text);
            Lines lines = new Lines();
            List<Lines.Line> cut = new ArrayList<>();
            for (int from = 0, to; from < bytes.length(); from = to) {
                to = Math.min(bytes.length(), from + random.nextInt(9));
                cut.addAll(lines.feed(bytes.slice(from, to)));
            }
            cut.add(lines.end());

            assertThat(cut).extracting(line -> line.bytes().toString()).containsExactly(text.split("\n", -1));
            assertThat(cut.get(cut.size() - 1).number()).isEqualTo(cut.size());
        }
    }

    @Test
    void aLineOfExactlyTheLimitIsKeptAndALongerOneIsDropped() {
        String longest = "x".repeat(Lines.MAX_BYTES);

        assertThat(new Lines().feed(Buffer.buffer(longest + "\n" + longest + "x\nok\n")))
                .extracting(line -> line.bytes() == null ? -1 : line.bytes().length())
                .containsExactly(Lines.MAX_BYTES, -1, 2);
    }
}
