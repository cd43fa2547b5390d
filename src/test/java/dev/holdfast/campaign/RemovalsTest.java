package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Tool;
import java.io.File;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RemovalsTest {
    static File[] patches() {
        return new File("src/test/removals").listFiles();
    }

    @ParameterizedTest
    @MethodSource("patches")
    void thePatchThatRemovesASafeguardStillFitsTheSourceAndHasItsFaults(File patch) throws Exception {
        assertThat(new Tool("git").run("apply", "--check", patch.getPath())).isEmpty();
        assertThat(Path.of("bin/campaign-without"))
                .content()
                .contains(" " + patch.getName().replace(".patch", ") "));
    }
}
