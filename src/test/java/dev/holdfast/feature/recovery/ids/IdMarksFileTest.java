package dev.holdfast.feature.recovery.ids;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IdMarksFileTest {
    private static final IdMarks MARKS = new IdMarks(3, Map.of("repository_ids", 7L, "event_ids", 1L << 40));

    @TempDir
    Path directory;

    @Test
    void itGivesWhatWasWrittenAndNoneBefore() throws IOException {
        IdMarksFile file = new IdMarksFile(directory);
        assertThat(file.read()).isEqualTo(IdMarks.NONE);

        file.write(MARKS);

        assertThat(file.read()).isEqualTo(MARKS);
    }

    @Test
    void noFlippedBitGivesOtherMarks() throws IOException {
        IdMarksFile file = new IdMarksFile(directory);
        file.write(MARKS);
        Path path = directory.resolve("id-marks");
        byte[] good = Files.readAllBytes(path);

        for (int at = 0; at < good.length; at++) {
            byte[] damaged = good.clone();
            damaged[at] ^= (byte) (1 << (at % 8));
            Files.write(path, damaged);
            assertThat(file.read()).isEqualTo(IdMarks.NONE);
        }
    }
}
