package dev.holdfast.feature.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Copies and backups of a history that a node has the memory to hold only in parts. */
@Tag("slow")
class LargeCopiesIT {
    /** With the usual third of the heap for young objects, the rest is too small for a copy, and the collector runs without pause. */
    private static final String[] HEAP = {"-Xmx96m", "-Xmn16m"};

    /** Commits are the objects that cost a sender most. */
    private static final int COMMITS = 160_000;

    /** A second history has a few more files than fit in one part. */
    private static final int DIRECTORIES = 20;

    private static final int FILES_PER_DIRECTORY = 2500;

    /** A walk claims the size of each commit that is this large. So a few of them, which are quick to send, exceed a sender's memory. */
    private static final int MESSAGE_BYTES = 4 << 20;

    private static final String BRANCH = "refs/heads/long";
    private static final String WIDE = "refs/heads/wide";

    private static Cluster cluster;
    private static List<Repo> forks;
    private static Repo wide;
    private static Git git;

    @BeforeAll
    static void pushALongHistoryToEachNode() {
        cluster = Cluster.start(2, node -> node.jvm(HEAP));
        Watch.wholeness(cluster.nodes());
        git = Git.init(Node.ADMIN_TOKEN);
        git.pipe(commitOn(BRANCH).repeat(COMMITS).getBytes(UTF_8), "fast-import", "--quiet");
        forks = cluster.nodes().stream().map(Watch::createOn).toList();
        for (Repo fork : forks) {
            // The default branch could get a base pack, which is sent without a walk.
            fork.pushCommits("main", 1);
            git.run("-c", "pack.window=0", "push", "--quiet", fork.url(), BRANCH);
        }
        git.pipe(wideHistory().getBytes(UTF_8), "fast-import", "--quiet", "--depth=0");
        wide = Watch.createOn(cluster.node(0));
        git.run("-c", "pack.window=0", "push", "--quiet", wide.url(), WIDE);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void aCopyWithinOneNodeSucceedsAndIsOnePackIfItFitsInMemory() throws IOException {
        Repo into = Watch.createOn(cluster.node(0));

        copy(forks.get(0), into, BRANCH);

        assertThat(objectsPerPack(into)).containsExactly(COMMITS + 1);
    }

    @Test
    void aCopyInPartsSendsEachLackingObjectOnceAndStoresNoPartTwice() throws IOException {
        Repo into = Watch.createOn(cluster.node(1));
        git.run("push", "--quiet", into.url(), WIDE + "~" + (DIRECTORIES + 1) + ":refs/heads/root");

        copy(wide, into, WIDE, WIDE + "~");

        List<Integer> first = objectsPerPack(into);
        assertThat(first).hasSize(3);
        assertThat(first.stream().mapToLong(Integer::longValue).sum())
                .isEqualTo(git.run("rev-list", "--objects", WIDE + "~").lines().count());

        // Without its ref, the first part is as a copy that was interrupted leaves it.
        git.run("push", "--quiet", into.url(), ":" + WIDE);
        copy(wide, into, WIDE);

        assertThat(objectsPerPack(into)).hasSize(4).containsOnlyOnce(Collections.max(first));
    }

    @Test
    void aBackupInPartsIsABundleAndRestoresUnlessItIsDamaged(@TempDir Path directory) throws IOException {
        byte[] backup = Backups.take(wide);

        assertThat(new String(backup, 0, 500, UTF_8)).contains("HOLDFAST_PARTS_OF_");
        assertThat(Backups.restore(cluster.node(0), backup).refs()).isEqualTo(wide.refs());
        Path file = Files.write(directory.resolve("backup.bundle"), backup);
        Git clone = Git.cloneOf(file.toString(), Node.ADMIN_TOKEN, "--mirror");
        assertThat(clone.run("for-each-ref", "--format=%(refname)").lines())
                .containsExactlyInAnyOrderElementsOf(wide.refs().keySet());

        Api.invalid(Backups.offer(cluster.node(0), Arrays.copyOf(backup, 1000), ""), "body");
        backup[backup.length - 1] ^= 1;
        Api.invalid(Backups.offer(cluster.node(0), backup, ""), "body").body("detail", containsString("checksum"));
    }

    @Test
    void twoNodesCopyFromEachOtherAtOnce() {
        Repo first = Watch.createOn(cluster.node(0));
        Repo second = Watch.createOn(cluster.node(1));

        CompletableFuture<Void> other =
                CompletableFuture.runAsync(() -> copy(forks.get(0), second, BRANCH), task -> new Thread(task).start());
        copy(forks.get(1), first, BRANCH);
        other.join();
    }

    private static String commitOn(String branch) {
        return "commit " + branch + "\ncommitter Test <test@example.invalid> 1700000000 +0000\ndata 0\n";
    }

    /** An empty commit, a large commit for each directory, and another empty commit. */
    private static String wideHistory() {
        StringBuilder history = new StringBuilder(commitOn(WIDE));
        String large =
                commitOn(WIDE).replace("data 0\n", "data " + MESSAGE_BYTES + "\n" + "x".repeat(MESSAGE_BYTES) + "\n");
        for (int directory = 0; directory < DIRECTORIES; directory++) {
            history.append(large);
            for (int file = 0; file < FILES_PER_DIRECTORY; file++) {
                String path = directory + "/" + file;
                history.append("M 644 inline " + path + "\ndata " + path.length() + "\n" + path + "\n");
            }
        }
        return history.append(commitOn(WIDE)).toString();
    }

    /** The count in each pack's header. */
    private static List<Integer> objectsPerPack(Repo repo) throws IOException {
        List<Integer> counts = new ArrayList<>();
        try (DirectoryStream<Path> packs =
                Files.newDirectoryStream(repo.directory().resolve("objects/pack"), "*.pack")) {
            for (Path pack : packs) {
                counts.add(ByteBuffer.wrap(Files.readAllBytes(pack)).getInt(8));
            }
        }
        return counts;
    }

    private static void copy(Repo fork, Repo into, String branch) {
        copy(fork, into, branch, branch);
    }

    private static void copy(Repo fork, Repo into, String branch, String revision) {
        String tip = git.run("rev-parse", revision);
        Map<String, String> update = Map.of("name", branch, "new_sha", tip);
        into.post("/ref-transactions", Map.of("updates", List.of(update), "from_repository_id", fork.id()))
                .statusCode(200);
        assertThat(into.refs()).containsEntry(branch, tip);
    }
}
