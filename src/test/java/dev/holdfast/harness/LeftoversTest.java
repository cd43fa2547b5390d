package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.OutputStream;
import org.junit.jupiter.api.Test;

class LeftoversTest {
    private static final int KILLED = 128 + 9;

    @Test
    void theWatchdogGoesOnAfterAProcessThatHasEndedAlready() throws Exception {
        Process living = new ProcessBuilder("sleep", "60").start();
        Process watchdog = new ProcessBuilder("sh", "-c", Leftovers.WATCHDOG).start();
        // No process can have this ID, so nothing else on the machine is hit.
        String ended = Integer.toString(Integer.MAX_VALUE);

        watchdog.getErrorStream().close();
        try (OutputStream ids = watchdog.getOutputStream()) {
            ids.write((ended + " " + living.pid() + "\n").getBytes(UTF_8));
        }

        assertThat(living.waitFor()).isEqualTo(KILLED);
    }
}
