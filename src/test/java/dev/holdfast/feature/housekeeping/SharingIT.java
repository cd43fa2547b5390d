package dev.holdfast.feature.housekeeping;

import static dev.holdfast.feature.housekeeping.ForkFamily.assertOneFile;
import static dev.holdfast.feature.housekeeping.ForkFamily.housekeep;
import static dev.holdfast.harness.ReplicaFile.BITMAP;
import static dev.holdfast.harness.ReplicaFile.COMMIT_GRAPH;
import static dev.holdfast.harness.ReplicaFile.INDEX;
import static dev.holdfast.harness.ReplicaFile.PACK;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.forks.Forks;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Forks go on sharing their packs through pushes and housekeeping, and sharing never holds up pruning. */
class SharingIT {
    private final ForkFamily family = new ForkFamily(Node.shared(), 512);
    private final Repo parent = family.parent;

    @Test
    void aSharedPackStaysUntilOneOfItsObjectsIsNotRetained() {
        String side = family.commitOn(family.upstream, 50);
        String secret = family.commitOn(side, 1);
        family.push(parent, secret, "side");
        parent.prune(0);
        Repo fork = family.fork(1).get(0);
        Set<Object> shared = Forks.inodes(PACK, parent);

        family.push(fork, family.emptyCommitOn(secret), "side");
        fork.prune(0);
        assertThat(Forks.inodes(PACK, fork)).hasSize(3).containsAll(shared);
        assertThat(Forks.stored(fork)).doesNotHaveDuplicates();

        family.push(fork, side, "side");
        fork.prune(0);
        assertThat(Forks.stored(fork)).contains(side).doesNotContain(secret);
        assertThat(Forks.stored(parent)).contains(secret);
    }

    @Test
    @Tag("slow")
    void forksThatAreWrittenToAndCatchUpAddLittle() {
        parent.prune(0);
        List<Repo> forks = family.fork(12);
        family.growUpstream(150);
        family.push(parent, family.commitOn(family.upstream, 10), "only-upstream");
        forks.forEach(fork -> family.push(fork, family.emptyCommitOn(family.upstream), "main"));

        housekeep(family.all());

        assertThat(family.copiesAdded()).isLessThan(0.45);
        assertOneFile(BITMAP, family.all());
        Forks.assertExact(forks.get(11));
        forks.get(11).verify();
    }

    @Test
    @Tag("slow")
    void aSharedBaseStaysUntilTheBranchHasDoubledAndAForkThatCatchesUpLinksTheNewOne() {
        parent.prune(0);
        List<Repo> forks = family.fork(2);
        family.growUpstream(400);
        parent.prune(0);
        assertOneFile(BITMAP, family.all());

        family.growUpstream(150);
        housekeep(family.all());
        assertThat(Forks.inodes(BITMAP, parent)).isNotEqualTo(Forks.inodes(BITMAP, forks.get(0)));
        assertThat(Forks.stored(forks.get(0))).doesNotContain(family.upstream);

        forks.forEach(fork -> family.push(fork, family.upstream, "main"));
        housekeep(forks);
        Stream.of(PACK, INDEX, BITMAP, COMMIT_GRAPH).forEach(kind -> assertOneFile(kind, family.all()));
        Forks.assertExact(forks.get(0));
    }

    @Test
    @Tag("slow")
    void forksOfAParentWithoutABaseComeToShareOneThoughEachBranchHasGoneItsOwnWay() {
        List<Repo> forks = family.fork(3);
        family.growUpstream(10);
        forks.forEach(fork -> family.push(fork, family.emptyCommitOn(family.upstream + "~"), "main"));

        housekeep(family.all());

        assertOneFile(BITMAP, family.all());
        assertThat(family.copiesAdded()).isLessThan(0.1);
        Forks.assertExact(forks.get(0));
    }

    @Test
    @Tag("slow")
    void forksThatRewriteTheTipOfTheBasePruneItAndShareTheNextBase() {
        parent.prune(0);
        List<Repo> forks = family.fork(3);
        forks.forEach(fork -> family.push(fork, family.emptyCommitOn(family.upstream + "~"), "main"));

        housekeep(forks);

        assertOneFile(BITMAP, forks);
        assertThat(family.copiesAdded()).as("one new base for all").isLessThan(1.1);
        forks.forEach(fork -> assertThat(Forks.stored(fork)).doesNotContain(family.upstream));
    }

    @Test
    @Tag("slow")
    void aParentWhoseGrowthIsAllSharedGetsANewBaseToo() {
        parent.prune(0);
        family.growUpstream(1600);
        Repo fork = family.fork(1).get(0);

        parent.prune(0);
        assertThat(Forks.inodes(BITMAP, parent)).isNotEqualTo(Forks.inodes(BITMAP, fork));

        fork.prune(0);
        assertOneFile(PACK, family.all());
    }

    @Test
    @Tag("slow")
    void aSharedBaseStaysWhenAnUnrelatedBranchBecomesTheDefault() {
        parent.prune(0);
        Repo fork = family.fork(1).get(0);
        fork.pushCommits("pages", 1);
        fork.patch(Map.of("default_branch", "pages")).statusCode(200);

        fork.prune(0);

        assertOneFile(BITMAP, family.all());
    }

    @Test
    @Tag("slow")
    void housekeepingMakesIdenticalFilesOneAgain() throws IOException {
        parent.prune(0);
        Repo fork = family.fork(1).get(0);
        for (ReplicaFile kind : List.of(PACK, INDEX, BITMAP, COMMIT_GRAPH)) {
            Path file = kind.in(fork.directory()).get(0);
            Files.move(Files.copy(file, file.resolveSibling("copy")), file, StandardCopyOption.ATOMIC_MOVE);
        }
        List<Path> names = PACK.in(fork.directory());

        fork.prune(0);

        Stream.of(PACK, INDEX, BITMAP, COMMIT_GRAPH).forEach(kind -> assertOneFile(kind, family.all()));
        assertThat(PACK.in(fork.directory())).isEqualTo(names);
    }

    @Test
    @Tag("slow")
    void compactionMergesAroundASharedPackAndTooManySharedPacksAreMerged() throws IOException {
        Path directory = parent.directory();
        parent.prune(0);
        String tip = family.upstream;
        for (int push = 0; push < 17; push++) {
            tip = family.commitOn(tip, 2);
            family.push(parent, tip, "side");
        }
        Path links = Files.createDirectory(directory.resolve("links-of-the-test"));
        for (Path pack : PACK.in(directory)) {
            Files.createLink(links.resolve(pack.getFileName()), pack);
        }
        List<Path> shared = PACK.in(directory);
        parent.prune(0);
        assertThat(PACK.in(directory)).as("the base, eight kept, one merged").hasSize(10);
        List<Path> kept = PACK.in(directory);
        assertThat(kept).filteredOn(shared::contains).hasSize(9);

        for (int upload = 0; upload < 23; upload++) {
            parent.node()
                    .api()
                    .request()
                    .contentType("application/octet-stream")
                    .body(new byte[] {(byte) upload})
                    .post(parent.path("/blobs"))
                    .then()
                    .statusCode(201);
        }

        await().untilAsserted(
                        () -> assertThat(PACK.in(directory)).hasSizeLessThan(20).containsAll(kept));
    }
}
