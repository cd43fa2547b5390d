package dev.holdfast.app.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.app.embedded.Ports;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ArchiveIT {
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    private static Path bin;

    @BeforeAll
    static void unpack(@TempDir Path temporary) throws IOException, InterruptedException {
        assumeFalse(
                Node.isNative() || System.getProperty("quick") != null,
                "This build makes no archive of the JVM package.");
        Path directory = Files.createDirectory(temporary.resolve("my programs"));
        String version =
                Files.readString(Path.of("target/classes/holdfast-version.txt")).strip();
        String name = "holdfast-" + version + "-*.tar.gz";
        try (DirectoryStream<Path> archives = Files.newDirectoryStream(Path.of("target"), name)) {
            run(
                    "tar",
                    "-xzf",
                    archives.iterator().next().toString(),
                    "--strip-components=1",
                    "-C",
                    directory.toString());
        }
        bin = directory.resolve("bin");
    }

    @Test
    void theUnpackedArchiveKeepsACommitAndItsStoresOutliveASignalToTheWholeGroup() throws Exception {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/setsid")), "A process group of its own needs setsid.");
        Path launcher = bin.resolve("holdfast");

        try (Node node =
                Node.standalone().launcher("setsid", launcher.toString()).start()) {
            Repo repo = Repo.create(node);
            String sha = repo.pushCommits("review", 1).get(0);
            repo.pin("review/1", sha).statusCode(200);
            repo.deleteBranch("review");
            repo.prune(0);
            assertThat(repo.canFetch(sha)).isTrue();

            List<ProcessHandle> stores = node.process().children().toList();
            SlowPush push = new SlowPush(repo, "late");
            await().until(() -> node.metric("holdfast_storage_transfers") == 1);
            // As Ctrl-C does. SIGINT itself is ignored by whatever a shell has started in the background.
            run("sh", "-c", "kill -TERM -" + node.process().pid());
            await().until(() -> !Load.isReady(node));
            assertThat(push.finish()).contains("ok refs/heads/late");
            node.awaitExit();
            assertThat(stores).hasSize(2).noneMatch(ProcessHandle::isAlive);
            assertThat(node.log()).doesNotContain("WARN", "ERROR");
        }
    }

    @Test
    void itsClusterScriptRunsThreeHealthyNodesAndLeavesNoProcessAfterSigterm() {
        // Three API ports in a row, and then three management ports.
        int port = IntStream.generate(Ports::free)
                .filter(first -> IntStream.range(first, first + 6).allMatch(Ports::isFree))
                .findFirst()
                .orElseThrow();
        try (Node script = Node.standalone()
                .env("QUARKUS_HTTP_PORT", port)
                .env("QUARKUS_MANAGEMENT_PORT", port + 3)
                .launcher(bin.resolve("holdfast-cluster").toString())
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

    private static void run(String... command) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    }
}
