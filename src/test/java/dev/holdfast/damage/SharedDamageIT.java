package dev.holdfast.damage;

import static dev.holdfast.harness.ReplicaFile.BITMAP;
import static dev.holdfast.harness.ReplicaFile.COMMIT_GRAPH;
import static dev.holdfast.harness.ReplicaFile.INDEX;
import static dev.holdfast.harness.ReplicaFile.PACK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.everyItem;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.feature.housekeeping.ForkFamily;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.FileFlaws;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Damage to a file that forks share is met by one of them, and healed in all. They then share their files again. */
@Tag("slow")
class SharedDamageIT {
    private static final List<ReplicaFile> SHARED = List.of(PACK, INDEX, BITMAP, COMMIT_GRAPH);

    private ForkFamily family;

    @AfterEach
    void deleteFromTheSharedNode() {
        if (family.parent.node().isRunning()) {
            family.all().forEach(repo -> repo.node().api().delete(repo.path("")).statusCode(204));
        }
    }

    @Test
    void withThreeReplicasADamagedPackAndALostDiskAreHealedAndSharedAgain() throws IOException {
        try (Cluster cluster = Cluster.start(3)) {
            housekeptWithForks(cluster.node(0));
            rot(PACK);
            family.forks.get(0).verify();
            awaitIntactAndShared();

            // No relative has a file left, so each must be copied from another node.
            for (Repo repo : family.all()) {
                DurableFiles.deleteTree(repo.directory());
            }
            family.all().forEach(Repo::verify);
            awaitIntactAndShared();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"INDEX", "BITMAP", "COMMIT_GRAPH"})
    void aDerivedFileIsRebuiltOnceForAll(ReplicaFile kind) throws IOException {
        housekeptWithForks(Node.shared());
        rot(kind);

        family.forks.get(0).verify();

        awaitIntactAndShared();
    }

    @Test
    void housekeepingKeepsASharedBaseWhoseBitmapsAreDamaged() throws IOException {
        housekeptWithForks(Node.shared());
        rot(BITMAP);

        family.forks.get(0).prune(0);

        awaitIntactAndShared();
    }

    @Test
    void withOneReplicaADamagedPackIsReportedInEachForkAndOneGoodFileHealsAll() throws IOException {
        housekeptWithForks(Node.shared());
        Path pack = PACK.in(family.parent.directory()).get(0);
        byte[] good = Files.readAllBytes(pack);
        rot(PACK);

        family.forks.get(0).post("/verify", Map.of()).statusCode(202);

        await().untilAsserted(() -> {
            family.all().forEach(repo -> repo.get("/losses").body("object_count", contains(1)));
            assertOneFile(PACK);
        });
        Files.write(pack, good);
        family.all().forEach(Repo::verify);
        family.all().forEach(repo -> Git.cloneOf(repo.url(), repo.node().token()));
    }

    @Test
    void withOneReplicaADamagedPackIsReplacedByARelativesIntactCopy() throws IOException {
        housekeptWithForks(Node.shared());
        Path pack = PACK.in(family.forks.get(1).directory()).get(0);
        Files.move(Files.copy(pack, pack.resolveSibling("copy")), pack, StandardCopyOption.ATOMIC_MOVE);
        rot(PACK);

        family.forks.get(0).verify();

        awaitIntactAndShared();
    }

    @Test
    void aRunRemovesNoGoodCopyOnTheWordOfADamagedSharedPack() throws IOException {
        family = new ForkFamily(Node.shared(), 64);
        Repo parent = family.parent;
        parent.prune(0);
        String side = family.commitOn(family.upstream, 16);
        family.push(parent, side, "side");
        Path shared = PACK.in(parent.directory()).get(0);
        Files.createLink(parent.directory().resolve("link-of-the-test"), shared);
        Path duplicate = shared.resolveSibling("pack-" + "1".repeat(40) + ".pack");
        Files.copy(shared, duplicate);
        Files.copy(ReplicaFile.beside(shared, "idx"), ReplicaFile.beside(duplicate, "idx"));
        parent.verify();
        rot(shared);

        parent.post("/housekeeping", Map.of("grace_seconds", 0)).statusCode(202);

        await().until(() -> Files.exists(parent.directory().resolve("holdfast-damaged")));
        parent.verify();
        assertThat(parent.canFetch(side)).isTrue();
    }

    private void housekeptWithForks(Node node) {
        family = new ForkFamily(node, 64);
        family.parent.prune(0);
        family.fork(2);
        family.all()
                .forEach(repo -> await().until(() -> !PACK.in(repo.directory()).isEmpty()));
        SHARED.forEach(this::assertOneFile);
    }

    private void rot(ReplicaFile kind) throws IOException {
        rot(kind.in(family.parent.directory()).get(0));
    }

    /** Changes a byte in place, as a disk would, so that every link has the damage. */
    private static void rot(Path path) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
            file.seek(file.length() / 2);
            int good = file.read();
            file.seek(file.length() / 2);
            file.write(good ^ 1);
        }
    }

    /** Looks only at the files and the catalog, so that no request meets the damage. */
    private void awaitIntactAndShared() {
        await().atMost(Duration.ofMinutes(1)).ignoreExceptions().untilAsserted(() -> {
            for (Repo repo : family.all()) {
                assertThat(FileFlaws.of(repo.directory())).isEmpty();
                repo.get("/replicas").body("state", everyItem(equalTo("sound")));
            }
            SHARED.forEach(this::assertOneFile);
        });
    }

    private void assertOneFile(ReplicaFile kind) {
        ForkFamily.assertOneFile(kind, family.all());
    }
}
