package dev.holdfast.feature.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Leftovers;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Tool;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A disk that hangs for longer than nginx waits. The node has to keep talking or to refuse, and nginx has to pass that on. */
@Tag("slow")
class KeepAliveIT {
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(5);
    private static final Duration HANG = Duration.ofSeconds(7);
    private static final Duration HALF_THE_USUAL_TIMEOUT = Duration.ofSeconds(30);
    private static final List<String> ROUTES =
            List.of("/info/refs?service=git-receive-pack", "/git-upload-pack", "/git-receive-pack");

    private final Node node = Node.shared();
    private final List<String> hangingPaths = new ArrayList<>();

    @Test
    void pushesAndFetchesOutlastAProxysReadTimeout() throws Exception {
        ExecutorService clients = Executors.newCachedThreadPool();
        try (Nginx nginx = new Nginx(node.directUrl(), LONGEST_SILENCE)) {
            List<Callable<Object>> transfers = List.of(push(nginx), clone(nginx, 0), clone(nginx, 2), rawClone(nginx));
            Process strace = hangDisk(node, HANG);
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

    /** Until a replica has taken a request, nothing can be sent but its status. So that has to come before the proxy's own. */
    @Test
    void aRequestThatNoReplicaTakesIsRefusedBeforeAProxyGivesUp() throws Exception {
        ExecutorService clients = Executors.newCachedThreadPool();
        try (Node patient = Node.on(Stores.fresh())
                        .env("HOLDFAST_STORAGE_TIMEOUT", "2m")
                        .start();
                Nginx nginx = new Nginx(patient.directUrl(), HALF_THE_USUAL_TIMEOUT)) {
            Repo unopened = Repo.create(patient);
            Repo unindexed = Repo.create(patient);
            unopened.pushCommits("main", 1);
            unindexed.pushCommits("main", 1);
            Path index = packFile(unindexed, ".idx");
            Path unopenedStamp = unopened.directory().resolve("holdfast-replica");
            Path unindexedStamp = unindexed.directory().resolve("holdfast-replica");
            hangingPaths.add(packFile(unindexed, ".pack").toString());
            hangingPaths.add(unopenedStamp.toString());

            List<Callable<Object>> requests = new ArrayList<>();
            for (String route : ROUTES) {
                requests.add(() -> refused(nginx.url(unopened) + route));
                requests.add(() -> refused(nginx.url(unindexed) + route));
            }
            Process strace = hangDisk(patient, HALF_THE_USUAL_TIMEOUT.multipliedBy(2));
            try {
                Files.delete(index);
                reopenReplica(unopenedStamp);
                reopenReplica(unindexedStamp);
                for (Future<Object> request : clients.invokeAll(requests)) {
                    request.get();
                }
            } finally {
                strace.destroy();
                strace.waitFor();
            }
            for (Repo repo : List.of(unopened, unindexed)) {
                await().untilAsserted(() -> assertThat(Git.empty(patient.token())
                                .attempt("clone", nginx.url(repo))
                                .succeeded())
                        .isTrue());
                repo.pushCommits("later", 1);
            }
        } finally {
            clients.shutdownNow();
        }
    }

    private static Object refused(String url) throws IOException, InterruptedException {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create(url)).header("Authorization", "Bearer " + Node.ADMIN_TOKEN);
        if (!url.contains("?")) {
            request.header("Content-Type", "application/x-" + url.substring(url.lastIndexOf('/') + 1) + "-request")
                    .POST(HttpRequest.BodyPublishers.ofString("0000"));
        }
        HttpResponse<String> answer = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .build()
                .send(request.build(), HttpResponse.BodyHandlers.ofString());
        assertThat(answer.body()).as(url).contains("No replica took this request within 20 s");
        assertThat(answer.statusCode()).isEqualTo(503);
        return assertThat(answer.headers().firstValue("Retry-After")).isPresent();
    }

    /** A node opens a replica anew when its stamp is another file. */
    private static void reopenReplica(Path stamp) throws IOException {
        Files.move(Files.copy(stamp, stamp.resolveSibling("copy")), stamp, StandardCopyOption.ATOMIC_MOVE);
    }

    private static Path packFile(Repo repo, String ending) {
        String name = GitExchange.files(repo).stream()
                .filter(file -> file.endsWith(ending))
                .findFirst()
                .orElseThrow();
        return repo.directory().resolve("objects/pack").resolve(name);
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
        hangingPaths.add(packFile(repo, ".pack").toString());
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
    private Process hangDisk(Node node, Duration hang) throws IOException {
        Path messages = Leftovers.directory("trace").resolve("messages");
        List<String> command = new ArrayList<>(List.of(
                Tool.STRACE.require(),
                "-f",
                "-p",
                Long.toString(node.process().pid()),
                "-e",
                "trace=read,pread64,fsync",
                "-e",
                "inject=read,pread64,fsync:when=1:delay_enter=" + hang.toSeconds() + "s"));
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
