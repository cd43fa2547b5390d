package dev.holdfast.operations;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A program that only some tests need. Without it they are skipped, unless {@code CI} is true. */
record Tool(String name) {
    static final Tool KUBECTL = new Tool("kubectl");
    static final Tool PROMTOOL = new Tool("promtool");

    /** Runs it in the checkout, expects success, and gives its output. */
    String run(String... arguments) throws IOException, InterruptedException {
        boolean installed = Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                .anyMatch(directory -> Files.isExecutable(Path.of(directory, name)));
        String missing = name + " is not on the PATH. On Debian, `.ci/tools DIR` puts it in DIR/bin.";
        assumeTrue(installed || "true".equalsIgnoreCase(System.getenv("CI")), missing);
        assertThat(installed).withFailMessage(missing).isTrue();

        Process process = new ProcessBuilder(
                        Stream.concat(Stream.of(name), Stream.of(arguments)).toList())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}
