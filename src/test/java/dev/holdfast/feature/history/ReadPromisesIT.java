package dev.holdfast.feature.history;

import static dev.holdfast.harness.Api.problem;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.damage.BitRot;
import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SilentDamage;
import io.restassured.response.Response;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.eclipse.jgit.internal.storage.file.PackIndex;
import org.eclipse.jgit.lib.ObjectId;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What every read promises, on two nodes. Each repository has one replica, so the other node relays its reads. */
@Tag("slow")
class ReadPromisesIT {
    private static final String TRANSFERS = "holdfast_storage_transfers";
    private static final Duration READ_TIMEOUT = Duration.ofSeconds(4);

    /** Every read that takes a revision. */
    private static final List<String> READS = List.of(
            "/commits?rev=%s",
            "/commits?rev=%s&path=dir/file",
            "/commits/%s",
            "/commits/%s/raw",
            "/commits/%s/files?recursive=true&last_commit=true",
            "/commits/%s/files/dir/file",
            "/branches?compare_to=%s",
            "/compare?base=first&head=%s",
            "/changes?from=first&patch=true&to=%s",
            "/diff?from=first&to=%s",
            "/blame?path=dir/file&rev=%s",
            "/search?q=line&rev=%s",
            "/archive?rev=%s",
            "/archive?format=zip&rev=%s");

    private static Cluster cluster;

    private final Git git = Git.init(Node.ADMIN_TOKEN);
    private final Repo repo = Watch.create(cluster.node(0), 1);
    private final Node holder = cluster.node(Watch.replicas(repo).get(0));
    private final Node relay = Watch.except(cluster.nodes(), holder).get(0);

    @BeforeAll
    static void start() {
        cluster = Cluster.start(2, node -> node.env("HOLDFAST_READ_TIMEOUT", READ_TIMEOUT.toSeconds() + "s"));
        Watch.wholeness(cluster.nodes());
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @BeforeEach
    void pushFirstCommit() {
        git.commit("First", "dir/file", "line 1\n");
        git.run("tag", "first");
        git.run("push", "--quiet", repo.url(), "main", "first");
    }

    @Test
    void everyReadIsFreshAndTheSameThroughEitherNode() {
        Map<String, String> etags = new HashMap<>();
        for (Node pushedTo : List.of(holder, relay)) {
            String sha = git.commit("More", "dir/file", "line 1\nline of " + pushedTo.name() + "\n");
            git.run("push", "--quiet", repo.via(pushedTo).url(), "main");
            for (String read : READS) {
                String path = read.formatted("main");
                Response relayed = get(repo.via(relay), path, etags.getOrDefault(read, "\"none\""));
                relayed.then().statusCode(200).header("Holdfast-Commit", sha);
                assertThat(relayed.asByteArray()).as(read).isEqualTo(bytes(repo.via(holder), path));
                etags.put(read, relayed.header("ETag"));
                get(repo.via(holder), path, relayed.header("ETag")).then().statusCode(304);
            }
        }
    }

    @Test
    void everyReadWorksOnACommitThatOnlyAPinKeepsAndOnNoneThatIsPruned() {
        String sha = git.commit("Under review", "dir/file", "line 1\nline 2\n");
        git.run("push", "--quiet", repo.url(), "main:topic");
        repo.pin("review", sha).statusCode(200);
        repo.deleteBranch("topic");
        List<String> paths = READS.stream().map(read -> read.formatted(sha)).toList();
        List<byte[]> before = paths.stream().map(path -> bytes(repo, path)).toList();

        repo.prune(0);
        assertThat(paths).map(path -> bytes(repo.via(relay), path)).containsExactlyElementsOf(before);

        repo.release("review");
        await().until(() -> repo.get("/pins/" + sha).extract().statusCode() == 404);
        repo.prune(0);
        paths.forEach(path -> problem(get(repo, path, "*").then(), 404, "not_found"));
    }

    @Test
    void noReadServesDamagedBytes() throws IOException {
        git.commit("Second", "dir/file", "line 1\nline 2\n");
        List<String> paths = READS.stream().map(read -> read.formatted("main")).toList();
        git.run("push", "--quiet", repo.url(), "main");
        List<byte[]> sound = paths.stream().map(path -> bytes(repo, path)).toList();

        for (String object : List.of("main", "main:dir", "main:dir/file")) {
            Repo twin = Watch.create(holder, 1);
            git.run("push", "--quiet", twin.url(), "main", "first");
            damage(twin.via(cluster.node(Watch.replicas(twin).get(0))), git.run("rev-parse", object));
            int refused = 0;
            for (int read = 0; read < paths.size(); read++) {
                try {
                    Response answer = get(twin, paths.get(read), "\"none\"");
                    if (answer.statusCode() == 200) {
                        assertThat(answer.asByteArray()).as(paths.get(read)).isEqualTo(sound.get(read));
                    } else {
                        assertThat(answer.statusCode()).as(paths.get(read)).isIn(500, 503);
                        refused++;
                    }
                } catch (RuntimeException brokenOff) {
                    refused++;
                }
            }
            assertThat(refused).as("reads that met the damage of " + object).isPositive();
        }
    }

    @Test
    void anEndlessReadStopsWhenItsClientLeavesOrItsTimeIsUp() throws IOException {
        String endless = repo.path("/search?q=absent&rev=" + pushBillionsOfFiles());
        for (Node via : List.of(holder, relay)) {
            await().until(() -> holder.metric(TRANSFERS) == 0);
            try (Socket client = new Socket(InetAddress.getLoopbackAddress(), via.port())) {
                client.getOutputStream()
                        .write(("GET /api/v1" + endless + " HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer "
                                        + via.token() + "\r\n\r\n")
                                .getBytes(UTF_8));
                await().pollInterval(Duration.ofMillis(20)).until(() -> holder.metric(TRANSFERS) == 1);
            }
            await().atMost(READ_TIMEOUT.minusSeconds(1)).until(() -> holder.metric(TRANSFERS) == 0);
        }

        CompletableFuture<?> reading =
                CompletableFuture.runAsync(() -> problem(relay.api().get(endless), 504, "timeout"));
        await().until(() -> holder.metric(TRANSFERS) == 1);
        repo.pin("meanwhile", git.run("rev-parse", "main")).statusCode(200);
        assertThat(reading).as("a read holds up no write").isNotDone();
        reading.join();
    }

    private String pushBillionsOfFiles() {
        String entry = "100644 blob " + git.run("rev-parse", "main:dir/file");
        String tree = "";
        for (int depth = 0; depth < 12; depth++) {
            String each = entry;
            tree = git.pipe(
                    IntStream.range(0, 10)
                            .mapToObj(name -> each + "\t" + name + "\n")
                            .collect(Collectors.joining())
                            .getBytes(UTF_8),
                    "mktree");
            entry = "40000 tree " + tree;
        }
        String commit = git.run("commit-tree", "-m", "Billions of files", tree);
        git.run("push", "--quiet", repo.url(), commit + ":refs/heads/billions");
        return commit;
    }

    /** Flips a bit of the object's entry, and has the node forget what it has read of the pack. */
    private static void damage(Repo repo, String sha) throws IOException {
        Path index = ReplicaFile.INDEX.in(repo.directory()).get(0);
        long offset = PackIndex.open(index.toFile()).findOffset(ObjectId.fromString(sha));
        SilentDamage.flipBit(ReplicaFile.beside(index, "pack"), (int) offset + 8, 3);
        BitRot.dropCaches(repo);
    }

    private static byte[] bytes(Repo repo, String path) {
        return repo.get(path).statusCode(200).extract().asByteArray();
    }

    private static Response get(Repo repo, String path, String etag) {
        return repo.node()
                .api()
                .request()
                .urlEncodingEnabled(false)
                .header("If-None-Match", etag)
                .get(repo.path(path));
    }
}
