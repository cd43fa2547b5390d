package dev.holdfast.feature.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Tool;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A disk that hangs for longer than nginx waits. The node has to keep talking, and nginx has to pass that on. */
@Tag("slow")
class KeepAliveIT {
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(5);
    private static final Duration HANG = Duration.ofSeconds(7);

    private final Node node = Node.shared();
    private final List<String> hangingPaths = new ArrayList<>();

    @Test
    void pushesAndFetchesOutlastAProxysReadTimeout() throws Exception {
        ExecutorService clients = Executors.newCachedThreadPool();
        try (Nginx nginx = new Nginx(node.url(), LONGEST_SILENCE)) {
            List<Callable<Object>> transfers = List.of(push(nginx), clone(nginx, 0), clone(nginx, 2), rawClone(nginx));
            Process strace = hangDisk();
            try {
                for (Future<Object> transfer : clients.invokeAll(
                        transfers.stream().map(KeepAliveIT::heldUp).toList())) {
                    transfer.get();
                }
            } finally {
                strace.destroy();
                strace.waitFor();
            }
        } finally {
            clients.shutdownNow();
        }
    }

    private Callable<Object> push(Nginx nginx) {
        Repo repo = Repo.create(node);
        Git author = Git.init(node.token());
        String sha = author.commit("first");
        hangingPaths.add(repo.directory().resolve("objects/pack").toString());
        return () -> {
            author.run("push", nginx.url(repo), "main");
            return assertThat(repo.refs()).containsEntry("refs/heads/main", sha);
        };
    }

    private Callable<Object> clone(Nginx nginx, int protocol) {
        Repo repo = withHangingPack();
        return () -> Git.cloneOf(nginx.url(repo), node.token(), "--config=protocol.version=" + protocol)
                .run("fsck");
    }

    /** Git would wait for ever, so this client shows that nginx does not keep the packets in its buffer. */
    private Callable<Object> rawClone(Nginx nginx) {
        Repo repo = withHangingPack();
        String request = GitExchange.line("want " + repo.refs().get("refs/heads/main") + " side-band-64k no-progress")
                + "0000" + GitExchange.line("done");
        return () -> {
            HttpURLConnection connection = (HttpURLConnection)
                    URI.create(nginx.url(repo) + "/git-upload-pack").toURL().openConnection();
            connection.setDoOutput(true);
            connection.setReadTimeout((int) LONGEST_SILENCE.toMillis());
            connection.setRequestProperty("Authorization", "Bearer " + node.token());
            connection.setRequestProperty("Content-Type", "application/x-git-upload-pack-request");
            connection.getOutputStream().write(request.getBytes(ISO_8859_1));
            try (InputStream answer = connection.getInputStream()) {
                return assertThat(new String(answer.readAllBytes(), ISO_8859_1))
                        .contains("0005\0010005\1")
                        .endsWith("0000");
            }
        };
    }

    /** Its file is too large to have been read, and so cached, along with the commit. */
    private Repo withHangingPack() {
        Repo repo = Repo.create(node);
        Git author = Git.init(node.token());
        author.commit("first", "noise", GitExchange.noise(200_000));
        author.run("push", repo.url(), "main");
        GitExchange.files(repo).stream()
                .filter(file -> file.endsWith(".pack"))
                .forEach(pack -> hangingPaths.add(
                        repo.directory().resolve("objects/pack").resolve(pack).toString()));
        return repo;
    }

    private static Callable<Object> heldUp(Callable<Object> transfer) {
        return () -> {
            long start = System.nanoTime();
            transfer.call();
            return assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(HANG);
        };
    }

    /** Delays each thread's first read or sync of one of the paths. */
    private Process hangDisk() throws IOException {
        Path messages = Leftovers.directory("trace").resolve("messages");
        List<String> command = new ArrayList<>(List.of(
                Tool.STRACE.require(),
                "-f",
                "-p",
                Long.toString(node.process().pid()),
                "-e",
                "trace=read,fsync",
                "-e",
                "inject=read,fsync:when=1:delay_enter=" + HANG.toSeconds() + "s"));
        hangingPaths.forEach(path -> command.addAll(List.of("-P", path)));
        Process strace =
                new ProcessBuilder(command).redirectError(messages.toFile()).start();
        Leftovers.watch(strace.toHandle());
        await().until(() ->
                !strace.isAlive() || Files.readString(messages, ISO_8859_1).contains("attached"));
        assumeTrue(strace.isAlive(), "This user may not trace another process");
        return strace;
    }
}
