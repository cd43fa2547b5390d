package dev.holdfast.damage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.eclipse.jgit.internal.storage.commitgraph.CommitGraphWriter;
import org.eclipse.jgit.internal.storage.commitgraph.GraphCommits;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectReader;
import org.eclipse.jgit.revwalk.RevWalk;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** An index, a bitmap and a commit graph can be made again from the packs, so damage to one costs nothing. */
@Tag("slow")
class DerivedFilesIT {
    private static final String COMMIT_GRAPH = "objects/info/commit-graph";

    private static Node node;

    private double reportsBefore = damageReports();

    @BeforeAll
    static void start() {
        node = Node.on(Stores.fresh()).start();
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @AfterEach
    void noReplicaWasTakenOut() {
        assertThat(damageReports()).as("replicas reported corrupt").isEqualTo(reportsBefore);
    }

    /** A replica's first run writes every pack anew, and a later one keeps the largest. So one of the two has had a run before. */
    @Test
    void housekeepingKeepsAPinnedCommitThatADamagedIndexDoesNotList() {
        Repo fresh = Repo.create(node);
        fresh.pushCommits("main", 40);
        List<Repo> repos = List.of(fresh, housekept());
        Git git = Git.init(node.token());
        String pinned = git.commit("under review", "file", "Keep me.\n");
        for (Repo repo : repos) {
            git.run("push", "--quiet", repo.url(), "main:review");
            repo.pin("review", pinned).statusCode(200);
            repo.deleteBranch("review");
        }
        List<PackDirectory> packs = repos.stream().map(PackDirectory::of).toList();
        node.stop();
        packs.forEach(each -> BitRot.misspellInIndex(each, pinned));
        node.start();
        reportsBefore = 0;

        for (Repo repo : repos) {
            assertThat(FirstAttempt.ofHousekeeping(repo)).containsEntry("state", "done");

            repo.get("/commits/{}/files/file", pinned).statusCode(200).body(equalTo("Keep me.\n"));
            assertThat(repo.canFetch(pinned)).isTrue();
            assertSound(repo);
        }
    }

    @Test
    void aCommitThatADamagedIndexDoesNotListCanBeRead() {
        Repo repo = Repo.create(node);
        String ancestor = hiddenAncestor(repo);

        repo.get("/commits/" + ancestor).statusCode(200).body("sha", equalTo(ancestor));

        assertSound(repo);
    }

    @Test
    void aCommitThatADamagedIndexDoesNotListCanBePinned() {
        Repo repo = Repo.create(node);
        String ancestor = hiddenAncestor(repo);

        repo.pin("review", ancestor).statusCode(200).body("results.outcome", contains("written"));

        assertSound(repo);
    }

    @Test
    void anIndexThatIsGoneIsRebuiltByTheCloneThatNeedsIt() throws IOException {
        Repo repo = Repo.create(node);
        repo.pushCommits("main", 3);
        Files.delete(PackDirectory.of(repo).only(".idx"));
        BitRot.dropCaches(repo);

        assertClones(repo);

        assertSound(repo);
    }

    @Test
    void aDamagedBitmapSpoilsNoBackupAndIsWrittenAgain() {
        Random random = new Random(20_270_101);
        List<Repo> repos = Stream.generate(DerivedFilesIT::housekept).limit(5).toList();

        for (Repo repo : repos) {
            Path bitmap = PackDirectory.of(repo).only(".bitmap");
            BitRot.flip(bitmap, random.nextInt((int) bitmap.toFile().length()), random.nextInt(Byte.SIZE));
            BitRot.dropCaches(repo);

            Repo restored = Backups.restore(node, Backups.take(repo));

            assertThat(restored.refs()).isEqualTo(repo.refs());
            assertClones(repo);
        }

        repos.forEach(DerivedFilesIT::awaitBitmapAndCommitGraph);
    }

    @Test
    void aDamagedCommitGraphMisleadsNoReadAndIsWrittenAgain() {
        Repo repo = housekept();
        Path graph = repo.directory().resolve(COMMIT_GRAPH);
        assertThat(graph).exists();
        String tip = repo.refs().get("refs/heads/main");
        BitRot.flipMiddle(graph);
        BitRot.dropCaches(repo);

        assertClones(repo);
        repo.get("/commits/{}/retained-by", tip).statusCode(200).body("refs.name", contains("refs/heads/main"));

        awaitBitmapAndCommitGraph(repo);
    }

    @Test
    void aCommitGraphOfAnEarlierReleaseIsWrittenAgainWithoutAReportOfDamage() throws IOException {
        Repo repo = housekept();
        Path graph = repo.directory().resolve(COMMIT_GRAPH);
        byte[] corrected = Files.readAllBytes(graph);
        double reports = node.metric("holdfast_replica_rebuilt_files_total", "kind=commit_graph");
        JGitSetup.install();
        try (ObjectReader reader = JGitSetup.objectDirectory(repo.directory().resolve("objects"))
                        .newReader();
                RevWalk walk = new RevWalk(reader);
                OutputStream out = Files.newOutputStream(graph)) {
            Set<ObjectId> tip = Set.of(ObjectId.fromString(repo.refs().get("refs/heads/main")));
            new CommitGraphWriter(GraphCommits.fromWalk(NullProgressMonitor.INSTANCE, tip, walk), true)
                    .write(NullProgressMonitor.INSTANCE, out);
        }
        assertThat(Files.readAllBytes(graph)).isNotEqualTo(corrected);
        BitRot.dropCaches(repo);

        assertClones(repo);

        await().atMost(Duration.ofSeconds(45))
                .untilAsserted(() -> assertThat(graph).hasBinaryContent(corrected));
        assertThat(node.metric("holdfast_replica_rebuilt_files_total", "kind=commit_graph"))
                .isEqualTo(reports);
    }

    @Test
    void aBitmapAndACommitGraphThatAreGoneAreWrittenAgain() throws IOException {
        Repo repo = housekept();
        Files.delete(PackDirectory.of(repo).only(".bitmap"));
        Files.delete(repo.directory().resolve(COMMIT_GRAPH));
        BitRot.dropCaches(repo);

        assertClones(repo);

        awaitBitmapAndCommitGraph(repo);
    }

    private static String hiddenAncestor(Repo repo) {
        String ancestor = repo.pushCommits("main", 3).get(1);
        BitRot.misspellInIndex(PackDirectory.of(repo), ancestor);
        BitRot.dropCaches(repo);
        return ancestor;
    }

    private static Repo housekept() {
        Repo repo = Repo.create(node);
        repo.pushCommits("main", 40);
        repo.prune(0);
        return repo;
    }

    private static void assertClones(Repo repo) {
        Git clone = Git.cloneOf(repo.url(), node.token());
        clone.run("fsck", "--full");
        assertThat(repo.refs()).containsEntry("refs/heads/main", clone.run("rev-parse", "HEAD"));
    }

    private static void awaitBitmapAndCommitGraph(Repo repo) {
        PackDirectory packs = PackDirectory.of(repo);
        Path graph = repo.directory().resolve(COMMIT_GRAPH);
        // A file may be replaced while it is being looked at.
        await().atMost(Duration.ofSeconds(45))
                .ignoreException(IllegalStateException.class)
                .untilAsserted(() -> {
                    assertThat(packs.only(".bitmap")).matches(BitRot::hasRightChecksum, "is intact");
                    assertThat(graph).matches(BitRot::hasRightChecksum, "is intact");
                    assertSound(repo);
                });
    }

    private static void assertSound(Repo repo) {
        repo.get("/replicas").body("state", contains("sound"));
        PackDirectory.of(repo).assertIntact();
    }

    private static double damageReports() {
        return node.metric("holdfast_replica_damage_total", "state=corrupt");
    }
}
