package dev.holdfast.damage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;

import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SmallDisk;
import dev.holdfast.harness.Stores;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Background work that would fit on the disk only by using up {@code HOLDFAST_MIN_FREE_SPACE} refuses, and says why. */
@Tag("slow")
class FreeSpaceReserveIT {
    private static final int MIB = 1 << 20;
    private static final int RESERVE_MIB = 16;
    private static final int REPOSITORY_MIB = 24;

    /** A writer looks at the free space between writes, so it may overshoot a little. */
    private static final int TOLERANCE_MIB = 2;

    @Test
    void housekeepingWithNoRoomForASecondCopyRefusesAndPinsGoOn() {
        Node node = Node.on(Stores.fresh());
        try (SmallDisk disk = new SmallDisk(node, RESERVE_MIB + REPOSITORY_MIB * 3 / 2);
                node;
                FreeSpaceWatch free = new FreeSpaceWatch(disk.reach(node.dataDir()))) {
            node.env("HOLDFAST_MIN_FREE_SPACE", RESERVE_MIB + "MiB").start();
            Repo neighbour = Repo.create(node);
            String theirs = neighbour.pushCommits("main", 1).get(0);
            Repo repo = Repo.create(node);
            String tip = fill(repo);

            Map<String, Object> job = FirstAttempt.ofHousekeeping(repo);

            assertPinIsWritten(repo, tip);
            assertPinIsWritten(neighbour, theirs);
            assertReserveHeld(free);
            assertRefusedForSpace(job);
            assertThat(repo.canFetch(tip)).isTrue();
        }
    }

    @Test
    void aNewReplicaThatDoesNotFitIsRefusedAndPinsGoOn() {
        try (Cluster cluster = Cluster.start(1, node -> node.env("HOLDFAST_REPLICATION_FACTOR", 1))) {
            Repo repo = Repo.create(cluster.node(0));
            String tip = fill(repo);
            Node small = cluster.add();
            try (SmallDisk disk = new SmallDisk(small, RESERVE_MIB + REPOSITORY_MIB / 2);
                    FreeSpaceWatch free = new FreeSpaceWatch(disk.reach(small.dataDir()))) {
                small.env("HOLDFAST_MIN_FREE_SPACE", RESERVE_MIB + "MiB").start();

                repo.patch(Map.of("replication_factor", 2)).statusCode(200);
                Map<String, Object> job = FirstAttempt.ofReplication(repo);

                assertPinIsWritten(repo, tip);
                assertReserveHeld(free);
                assertThat(job).containsEntry("reason", "resource_exhausted");
                repo.get("/replicas").body("findAll { it.current }.node", contains("a"));
            }
        }
    }

    /** Pushes files that do not compress, in three packs, and gives the last commit. */
    private static String fill(Repo repo) {
        Git git = Git.init(repo.node().token());
        git.run("config", "core.compression", "0");
        Random random = new Random(1);
        byte[] content = new byte[REPOSITORY_MIB / 3 * MIB];
        for (int part = 0; part < 3; part++) {
            random.nextBytes(content);
            git.commit("part " + part, "part-" + part, content);
            git.run("push", "--quiet", repo.url(), "main");
        }
        return git.run("rev-parse", "main");
    }

    private static void assertPinIsWritten(Repo repo, String sha) {
        repo.pin("review", sha).body("results.outcome", contains("written"));
    }

    private static void assertReserveHeld(FreeSpaceWatch free) {
        assertThat((double) free.leastBytes() / MIB)
                .as("the least free space, in MiB")
                .isGreaterThanOrEqualTo(RESERVE_MIB - TOLERANCE_MIB);
    }

    private static void assertRefusedForSpace(Map<String, Object> job) {
        assertThat(job).containsEntry("reason", "resource_exhausted");
        assertThat((String) job.get("last_error")).containsIgnoringCase("free").containsIgnoringCase("space");
    }
}
