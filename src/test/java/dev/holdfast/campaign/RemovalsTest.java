package dev.holdfast.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Tool;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RemovalsTest {
    @ParameterizedTest
    @ValueSource(strings = {"fence", "majority", "pending-pins"})
    void thePatchThatRemovesASafeguardStillFitsTheSource(String safeguard) throws Exception {
        assertThat(new Tool("git").run("apply", "--check", "src/test/removals/" + safeguard + ".patch"))
                .isEmpty();
    }
}
