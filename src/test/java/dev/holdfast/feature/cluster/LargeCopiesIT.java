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
import java.util.Arrays;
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
    private static final String HEAP = "-Xmx96m";

    /** Commits are the objects that cost a sender most. */
    private static final int COMMITS = 160_000;

    /** A second push adds commits that each change a file, and with them more than a sender could walk at once. */
    private static final int EDITS = 25_000;

    private static final String BRANCH = "refs/heads/long";
    private static final String LONGER = "refs/heads/longer";

    private static Cluster cluster;
    private static List<Repo> forks;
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
        StringBuilder edits = new StringBuilder("reset " + LONGER + "\nfrom " + BRANCH + "\n");
        for (int i = 0; i < EDITS; i++) {
            String content = "A line that is long enough for a delta to copy it.\n".repeat(3) + i + "\n";
            edits.append(commitOn(LONGER) + "M 644 inline file\ndata " + content.length() + "\n" + content);
        }
        git.pipe(edits.toString().getBytes(UTF_8), "fast-import", "--quiet");
        git.run("-c", "pack.window=0", "push", "--quiet", forks.get(0).url(), LONGER);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    void aCopyWithinOneNodeSucceeds() {
        Repo into = Watch.createOn(cluster.node(0));

        copy(forks.get(0), into, LONGER);

        assertThat(into.refs()).isEqualTo(Map.of(LONGER, git.run("rev-parse", LONGER)));
    }

    @Test
    void aCopyInPartsSendsEachLackingObjectOnce() throws IOException {
        long before = storedObjects(forks.get(1));

        copy(forks.get(0), forks.get(1), LONGER);

        assertThat(storedObjects(forks.get(1)) - before).isEqualTo(3 * EDITS);
    }

    @Test
    void aBackupInPartsIsABundleAndRestoresUnlessItIsDamaged(@TempDir Path directory) throws IOException {
        byte[] backup = Backups.take(forks.get(0));

        assertThat(Backups.restore(cluster.node(0), backup).refs())
                .isEqualTo(forks.get(0).refs());
        Path file = Files.write(directory.resolve("backup.bundle"), backup);
        Git clone = Git.cloneOf(file.toString(), Node.ADMIN_TOKEN, "--mirror");
        assertThat(clone.run("for-each-ref", "--format=%(refname)").lines())
                .containsExactlyInAnyOrderElementsOf(forks.get(0).refs().keySet());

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

    /** Adds up the counts in the packs' headers, so an object that is stored twice counts twice. */
    private static long storedObjects(Repo repo) throws IOException {
        long objects = 0;
        try (DirectoryStream<Path> packs =
                Files.newDirectoryStream(repo.directory().resolve("objects/pack"), "*.pack")) {
            for (Path pack : packs) {
                objects += ByteBuffer.wrap(Files.readAllBytes(pack)).getInt(8);
            }
        }
        return objects;
    }

    private static void copy(Repo fork, Repo into, String branch) {
        String tip = git.run("rev-parse", branch);
        Map<String, String> update = Map.of("name", branch, "new_sha", tip);
        into.post("/ref-transactions", Map.of("updates", List.of(update), "from_repository_id", fork.id()))
                .statusCode(200);
        assertThat(into.refs()).containsEntry(branch, tip);
    }
}
