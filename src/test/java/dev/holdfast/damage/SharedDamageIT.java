package dev.holdfast.damage;

import static dev.holdfast.damage.SharedFiles.awaitIntactAndShared;
import static dev.holdfast.damage.SharedFiles.housekeptWithForks;
import static dev.holdfast.harness.ReplicaFile.BITMAP;
import static dev.holdfast.harness.ReplicaFile.PACK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;

import dev.holdfast.feature.housekeeping.ForkFamily;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SilentDamage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Damage to a file that forks share is met by one of them, and healed in all. They then share their files again. */
@Tag("slow")
class SharedDamageIT {
    private ForkFamily family;

    @AfterEach
    void deleteFromTheSharedNode() {
        family.all().forEach(repo -> repo.node().api().delete(repo.path("")).statusCode(204));
    }

    @ParameterizedTest
    @EnumSource(names = {"INDEX", "BITMAP", "COMMIT_GRAPH"})
    void aDerivedFileIsRebuiltOnceForAll(ReplicaFile kind) throws IOException {
        family = housekeptWithForks(Node.shared());
        rot(kind);

        family.forks.get(0).verify();

        awaitIntactAndShared(family);
    }

    @Test
    void housekeepingKeepsASharedBaseWhoseBitmapsAreDamaged() throws IOException {
        family = housekeptWithForks(Node.shared());
        rot(BITMAP);

        family.forks.get(0).prune(0);

        awaitIntactAndShared(family);
    }

    @Test
    void withOneReplicaADamagedPackIsReportedInEachForkAndOneGoodFileHealsAll() throws IOException {
        family = housekeptWithForks(Node.shared());
        Path pack = PACK.in(family.parent.directory()).get(0);
        byte[] good = Files.readAllBytes(pack);
        rot(PACK);

        family.forks.get(0).post("/verify", Map.of()).statusCode(202);

        await().untilAsserted(() -> {
            family.all().forEach(repo -> repo.get("/losses").body("object_count", contains(1)));
            ForkFamily.assertOneFile(PACK, family.all());
        });
        Files.write(pack, good);
        family.all().forEach(Repo::verify);
        family.all().forEach(repo -> Git.cloneOf(repo.url(), repo.node().token()));
    }

    @Test
    void withOneReplicaADamagedPackIsReplacedByARelativesIntactCopy() throws IOException {
        family = housekeptWithForks(Node.shared());
        Path pack = PACK.in(family.forks.get(1).directory()).get(0);
        Files.move(Files.copy(pack, pack.resolveSibling("copy")), pack, StandardCopyOption.ATOMIC_MOVE);
        rot(PACK);

        family.forks.get(0).verify();

        awaitIntactAndShared(family);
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
        SilentDamage.rot(shared);

        parent.post("/housekeeping", Map.of("grace_seconds", 0)).statusCode(202);

        await().until(() -> Files.exists(parent.directory().resolve("holdfast-damaged")));
        parent.verify();
        assertThat(parent.canFetch(side)).isTrue();
    }

    private void rot(ReplicaFile kind) throws IOException {
        SilentDamage.rot(kind.in(family.parent.directory()).get(0));
    }
}
