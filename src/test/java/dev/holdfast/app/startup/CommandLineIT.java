package dev.holdfast.app.startup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.ApiDocument;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The arguments of the package under test: the jar, or the binary. */
class CommandLineIT {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --help           | 0 | Usage: holdfast
            stores -h        | 0 | Usage: holdfast
            --port 80        | 2 | does not know the argument --port
            --token=hunter2  | 2 | does not know the argument --token...
            stores stores    | 2 | at most one command
            --leave-others   | 2 | only with move-database
            move-database postgresql://me:hunter2@db/x | 2 | does not know the argument postgresql...
            """)
    void anythingButAStartIsAnsweredAndStartsNothing(String arguments, int status, String text) throws Exception {
        List<String> program = Node.isNative()
                ? List.of(System.getProperty("holdfast.binary"))
                : List.of(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-jar",
                        Node.JAR.toAbsolutePath().toString());

        assertThat(run(program, status, arguments.split(" ", -1)))
                .contains(text, "Usage: holdfast")
                .doesNotContain("hunter2");
    }

    @Test
    void theLauncherPrintsTheVersionThatANodeRuns(@TempDir Path unpacked) throws Exception {
        Path launcher = Files.copy(
                Path.of("bin/holdfast"),
                Files.createDirectory(unpacked.resolve("bin")).resolve("holdfast"));
        Files.createSymbolicLink(
                unpacked.resolve("lib"), Node.JAR.toAbsolutePath().getParent());
        String program = Node.isNative() ? System.getProperty("holdfast.binary") : launcher.toString();

        assertThat(run(List.of(program), 0, "--version"))
                .isEqualTo("holdfast "
                        + ApiDocument.of(Node.shared())
                                .json()
                                .at("/info/version")
                                .asText() + "\n");
    }

    /** Gives standard output, or standard error if it is to fail. */
    private String run(List<String> program, int status, String... arguments) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.concat(program.stream(), Stream.of(arguments)).toList())
                .directory(directory.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        Process process = builder.start();
        Leftovers.watch(process.toHandle());
        assertThat(process.waitFor(1, TimeUnit.MINUTES)).as("it has ended").isTrue();

        assertThat(process.exitValue()).isEqualTo(status);
        assertThat(directory).isEmptyDirectory();
        return new String((status == 0 ? process.getInputStream() : process.getErrorStream()).readAllBytes(), UTF_8);
    }
}
