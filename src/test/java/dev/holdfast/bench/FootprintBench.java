package dev.holdfast.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** How soon a node is ready, and how much memory it takes. It sizes itself as it would under a limit of 512 MiB. */
@Timeout(value = 15, unit = TimeUnit.MINUTES)
class FootprintBench {
    private static final String LIMIT = "-XX:MaxRAM=512m";
    private static final Duration IDLE = Duration.ofMinutes(1);

    @Test
    void startAndIdle() throws InterruptedException {
        try (Node node = limited().start()) {
            Repo.create(node).pushCommits("main", 10);
            Figures.value(
                    "from launch to ready, on a migrated database",
                    "ms",
                    1000
                            * Clock.median(5, () -> {
                                node.stop();
                                return Clock.seconds(() -> awaitReady(node.launch()));
                            }));
            Thread.sleep(IDLE.toMillis());
            Figures.value("resident after a minute of idling", "MiB", node.residentMebibytes());
        }
    }

    /** Half of it is one file, which must stream, and half is 8,192 files of 64 KiB. None of it compresses. */
    @Test
    void aPushOfOneGibibyte() throws IOException {
        Git git = Git.init(Node.ADMIN_TOKEN, "--bare");
        Shell.run(git.directory(), """
                file() { printf 'M 644 inline %s\\ndata %d\\n' $1 $2; head -c $2 /dev/urandom; }
                git config core.compression 0
                {
                  printf 'commit refs/heads/main\\ncommitter Test <test@example.invalid> now\\ndata 0\\n'
                  file large $((512 << 20))
                  for i in $(seq 8192); do file small/$i $((64 << 10)); done
                } | git fast-import --quiet --date-format=now --depth=0 --big-file-threshold=1m""");
        try (Node node = limited().start()) {
            Repo repo = Repo.create(node);
            Shell push = Shell.run(git.directory(), "git push -q \"$1\" main", repo.url());

            assertThat(repo.refs()).containsEntry("refs/heads/main", git.run("rev-parse", "main"));
            Figures.value("a push of 1 GiB", "s", push.seconds());
            Figures.value("a push of 1 GiB: peak resident", "MiB", peakMebibytes(node));

            repo.prune(0);
            Git clone = Git.cloneOf(repo.url(), node.token(), "--bare");
            assertThat(clone.run("cat-file", "-s", "main:large")).isEqualTo(Integer.toString(512 << 20));
            Figures.value("then housekeeping and a clone: peak resident", "MiB", peakMebibytes(node));
        }
    }

    private static Node limited() {
        Node node = Node.on(Stores.fresh());
        return Node.isNative()
                ? node.launcher(
                        Path.of(System.getProperty("holdfast.binary"))
                                .toAbsolutePath()
                                .toString(),
                        LIMIT)
                : node.jvm("-XX:TieredStopAtLevel=4", "-Xmx256m", LIMIT);
    }

    private static void awaitReady(Node node) {
        URI ready = URI.create(node.management().baseUrl() + "/q/health/ready");
        await().pollInterval(Duration.ofMillis(5))
                .ignoreExceptionsInstanceOf(IOException.class)
                .until(() -> ((HttpURLConnection) ready.toURL().openConnection()).getResponseCode() == 200);
    }

    private static double peakMebibytes(Node node) throws IOException {
        return Files.readAllLines(Path.of("/proc", Long.toString(node.process().pid()), "status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .mapToDouble(line -> Double.parseDouble(line.replaceAll("\\D", "")) / 1024)
                .sum();
    }
}
