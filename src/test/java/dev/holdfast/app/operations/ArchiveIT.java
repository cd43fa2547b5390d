package dev.holdfast.app.operations;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ArchiveIT {
    @Test
    void theUnpackedArchiveKeepsACommitAndItsStoresOutliveASignalToTheWholeGroup(@TempDir Path directory)
            throws Exception {
        assumeFalse(
                Node.isNative() || System.getProperty("quick") != null,
                "This build makes no archive of the JVM package.");
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/setsid")), "A process group of its own needs setsid.");
        Path launcher = unpack(Files.createDirectory(directory.resolve("my programs")));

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

    private static Path unpack(Path directory) throws IOException, InterruptedException {
        try (DirectoryStream<Path> archives = Files.newDirectoryStream(Path.of("target"), "holdfast-*.tar.gz")) {
            run(
                    "tar",
                    "-xzf",
                    archives.iterator().next().toString(),
                    "--strip-components=1",
                    "-C",
                    directory.toString());
        }
        return directory.resolve("bin/holdfast");
    }

    private static void run(String... command) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder(command).start().waitFor()).isZero();
    }
}
