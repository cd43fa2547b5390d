package dev.holdfast.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A program that only some tests need. Without it they are skipped, unless {@code CI} is true. */
public record Tool(String name) {
    public static final Tool KUBECTL = new Tool("kubectl");
    public static final Tool PROMTOOL = new Tool("promtool");
    public static final Tool CURL = new Tool("curl");
    public static final Tool STRACE = new Tool("strace");

    /** Gives its name, to run it by. */
    public String require() {
        boolean installed = Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, name)));
        String missing = name + " is not on the PATH. On Debian, .ci/run installs it.";
        assumeTrue(installed || "true".equalsIgnoreCase(System.getenv("CI")), missing);
        assertThat(installed).withFailMessage(missing).isTrue();
        return name;
    }

    /** Runs it in the checkout, expects success, and gives its output. */
    public String run(String... arguments) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(Stream.concat(Stream.of(require()), Stream.of(arguments))
                        .toList())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
