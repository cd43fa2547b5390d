package dev.holdfast.feature.git.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class WholePacketsTest {
    @Test
    void onlyWholePacketsPassWhateverTheSizeOfTheChunks() {
        String answer = "0008NAK\n" + "0005\1" + "000c\1PACK123" + "0001" + "0006\2x" + "0000";
        List<Integer> ends = List.of(0, 8, 13, 25, 29, 35, 39);
        for (int size = 1; size <= answer.length(); size++) {
            WholePackets packets = new WholePackets();
            StringBuilder passed = new StringBuilder();
            for (int from = 0; from < answer.length(); from += size) {
                int to = Math.min(from + size, answer.length());
                passed.append(packets.add(Buffer.buffer(answer.substring(from, to))));
                int whole = ends.stream().filter(end -> end <= to).reduce(0, Math::max);
                assertThat(passed).hasToString(answer.substring(0, whole));
                assertThat(packets.filler()).isEqualTo(whole >= 13 && whole < 39 ? Buffer.buffer("0005\1") : null);
            }
        }
    }

    @Test
    void aPacketThatSpansChunksIsNotCopied() {
        WholePackets packets = new WholePackets();
        List<Buffer> chunks = List.of(Buffer.buffer("0000000b\1a"), Buffer.buffer("bc"), Buffer.buffer("def00"));
        packets.add(chunks.get(0));
        packets.add(chunks.get(1));
        Buffer packet = packets.add(chunks.get(2));

        chunks.get(0).setString(9, "A");
        chunks.get(1).setString(0, "B");
        chunks.get(2).setString(0, "D");
        assertThat(packet).hasToString("000b\1ABcDef");
    }
}
