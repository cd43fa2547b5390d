package dev.holdfast.feature.forks;

import static dev.holdfast.feature.forks.Forks.inodes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.cluster.OnThreeNodes;
import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.FileFlaws;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SilentDamage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Forks on three nodes. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
public abstract class ClusterForks extends OnThreeNodes {

    @Test
    @Order(1)
    void everyNodeLinksItsOwnCopy() {
        Repo parent = filled(3);

        Repo fork = Forks.of(parent);

        assertThat(Watch.replicas(fork, "it.current && it.voting")).isEqualTo(Watch.replicas(parent));
        cluster.nodes().forEach(node -> assertShares(fork.via(node), parent.via(node)));
        fork.verify();
    }

    /** The trigger stands for a purge or a failure that comes before the other two nodes have begun. */
    @Test
    @Order(2)
    void aNodeFillsNoPlaceThatHasBeenGivenUp() throws IOException {
        Repo parent = filled(3);
        byte[] backup = Backups.take(parent);
        cluster.stores().sql("""
                CREATE FUNCTION give_up() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.remove_at = now(); RETURN NEW; END';
                CREATE TRIGGER give_up BEFORE INSERT ON tombstones FOR EACH ROW WHEN (NEW.node <> 'a') EXECUTE FUNCTION give_up()""");
        List<Path> before = directories();
        try {
            Api.problem(parent.post("/forks", Forks.body()), 503, "unavailable")
                    .body("detail", containsString("no longer reserved"));
            Api.problem(Backups.offer(cluster.node("a"), backup, "&replication_factor=3"), 503, "unavailable")
                    .body("detail", containsString("no longer reserved"));
        } finally {
            cluster.stores().sql("DROP TRIGGER give_up ON tombstones");
        }

        Watch.until(
                () -> assertThat(cluster.stores().sql("SELECT FROM tombstones")).isEmpty());
        assertThat(directories()).containsExactlyInAnyOrderElementsOf(before);
    }

    @Test
    @Order(3)
    void aForkLiesOnItsParentsNodesEvenIfOneIsDraining() {
        Repo parent = filled(2);
        assertThat(Watch.replicas(Forks.of(parent))).hasSize(2).isEqualTo(Watch.replicas(parent));
        Repo everywhere = filled(3);

        cluster.node(0).api().patch("/nodes/b", Map.of("draining", true)).statusCode(200);
        Repo fork = Forks.of(everywhere);
        cluster.node(0).api().patch("/nodes/b", Map.of("draining", false)).statusCode(200);

        fork.get("").body("replication_factor", equalTo(3));
        assertShares(fork.via(cluster.node("b")), everywhere.via(cluster.node("b")));
    }

    @Test
    @Order(4)
    void aDamagedPackIsNotLinked() throws IOException {
        cluster.nodes().forEach(node -> node.allowInLog("corrupt"));
        Repo parent = filled(3);
        Repo damaged = parent.via(cluster.node(1));
        Path pack = ReplicaFile.PACK.in(damaged.directory()).get(0);
        SilentDamage.flipBit(pack, 5000, 1);

        Repo fork = Forks.of(parent);

        Watch.settled(fork, 3);
        assertThat(FileFlaws.of(fork.via(cluster.node(1)).directory())).isEmpty();
        Watch.until(() -> assertThat(FileFlaws.of(damaged.directory())).isEmpty());
    }

    @Test
    @Order(5)
    void aMajorityIsEnoughUnlessTheAbsentNodeIsOlder() {
        Repo parent = filled(3);
        parent.prune(0);
        Repo empty = Watch.create(cluster.node(0), 3);
        Repo single = Watch.createOn(cluster.node(0));
        Node down = cluster.node(2);
        down.kill();

        Repo fork = Forks.of(parent);
        Repo emptyFork = Forks.of(empty);
        String dueForHousekeeping = "SELECT housekeep_at IS NOT NULL FROM repositories WHERE id = ?";
        assertThat(cluster.stores().value(Boolean.class, dueForHousekeeping, fork.id()))
                .isTrue();
        fork.pushCommits("topic", 1);
        cluster.stores().sql("UPDATE nodes SET feature_level = 1 WHERE name = ?", down.name());
        Api.problem(single.post("/forks", Forks.body()), 409, "invalid_state");
        down.start();

        Watch.settled(fork, 3);
        Watch.settled(emptyFork, 3);
        Watch.until(() -> assertThat(OnDisk.refs(fork.via(down).directory())).isEqualTo(fork.refs()));
        Forks.assertExact(fork.via(down));
    }

    private Repo filled(int factor) {
        Repo repo = Watch.create(cluster.node(0), factor);
        Git git = Git.init(repo.node().token());
        Forks.commitNoise(git, 50);
        git.run("push", "--quiet", repo.url(), "main");
        Watch.settled(repo, factor);
        return repo;
    }

    /** The replicas' directories and their parents, on all three disks. */
    private List<Path> directories() throws IOException {
        List<Path> directories = new ArrayList<>();
        for (Node node : cluster.nodes()) {
            try (Stream<Path> tree = Files.walk(node.dataDir().resolve("repositories/@holdfast"), 3)) {
                tree.forEach(directories::add);
            }
        }
        return directories;
    }

    private static void assertShares(Repo fork, Repo parent) {
        assertThat(inodes(ReplicaFile.PACK, fork)).isNotEmpty().isEqualTo(inodes(ReplicaFile.PACK, parent));
        assertThat(OnDisk.refs(fork.directory())).isEqualTo(parent.refs());
    }
}
