package dev.holdfast.campaign;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Unchecked;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Sets the wall clock of a process off, by preloading libfaketime. The monotonic clock stays right. */
final class FakeTime {
    private FakeTime() {}

    /** The environment of a process whose clock is off by an offset such as {@code +40d}. */
    static Map<String, ?> environment(String offset) {
        String library = withoutTimedWait(installed()).toString();
        return Map.of("LD_PRELOAD", library, "FAKETIME", offset, "FAKETIME_DONT_FAKE_MONOTONIC", 1);
    }

    private static Path installed() {
        return Stream.of(Objects.requireNonNull(new File("/usr/lib").listFiles()))
                .map(directory -> directory.toPath().resolve("faketime/libfaketime.so.1"))
                .filter(Files::exists)
                .findAny()
                .orElseThrow(() -> new AssertionError("Install libfaketime, or leave SKEW_CLOCK out with -Dkinds."));
    }

    /**
     * A copy of the library in which the symbol {@code pthread_cond_timedwait} has another name, so that the C library's function is used.
     * On Arm, that of libfaketime 0.9.10 returns at once. Every waiting thread of a JVM then spins, and the node is too starved to start.
     * A JVM times those waits by the monotonic clock, so they need no faking.
     */
    private static Path withoutTimedWait(Path library) {
        return Unchecked.get(() -> {
            String renamed = Files.readString(library, ISO_8859_1)
                    .replaceFirst("pthread_cond_timedwait", "unused__cond_timedwait");
            return Files.writeString(Leftovers.directory("faketime").resolve("libfaketime.so"), renamed, ISO_8859_1);
        });
    }
}
