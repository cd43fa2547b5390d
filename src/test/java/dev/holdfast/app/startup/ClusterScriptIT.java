package dev.holdfast.app.startup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.holdfast.app.embedded.Ports;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class ClusterScriptIT {
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    @Test
    void itRunsThreeHealthyNodesAndLeavesNoProcessAfterSigterm() throws IOException {
        assumeFalse(Node.isNative(), "The script runs the JVM package");
        int port = IntStream.generate(Ports::free)
                .filter(first -> IntStream.range(first, first + 6).allMatch(Ports::isFree))
                .findFirst()
                .orElseThrow();
        try (Node script = Node.standalone()
                .env("QUARKUS_HTTP_PORT", port)
                .env("QUARKUS_MANAGEMENT_PORT", port + 3)
                .launcher(install().toString())
                .launch()) {
            await().atMost(PATIENCE)
                    .until(() -> !script.isRunning() || script.log().contains("Ctrl-C"));
            List<ProcessHandle> processes = script.process().descendants().toList();
            processes.forEach(Leftovers::watch);
            assertThat(processes).as(script.log()).hasSizeGreaterThan(4);
            await().atMost(PATIENCE)
                    .untilAsserted(() ->
                            script.api().get("/nodes").body("findAll { it.healthy }.name", contains("a", "b", "c")));

            script.stop();

            assertThat(script.awaitExit()).isZero();
            await().atMost(PATIENCE).untilAsserted(() -> assertThat(processes).noneMatch(ProcessHandle::isAlive));
        }
    }

    /** Laid out as the archive is, since in a checkout the script may rebuild the package that other tests are running. */
    private static Path install() throws IOException {
        Path root = Leftovers.directory("installed");
        Files.createSymbolicLink(
                root.resolve("lib"), Path.of("target/quarkus-app").toAbsolutePath());
        Files.createDirectory(root.resolve("bin"));
        for (String script : List.of("bin/holdfast", "bin/holdfast-cluster")) {
            Files.copy(Path.of(script), root.resolve(script), StandardCopyOption.COPY_ATTRIBUTES);
        }
        return root.resolve("bin/holdfast-cluster");
    }
}
