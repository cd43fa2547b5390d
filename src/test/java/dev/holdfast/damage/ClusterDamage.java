package dev.holdfast.damage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.everyItem;
import static org.hamcrest.Matchers.hasItem;
import static org.hamcrest.Matchers.hasSize;

import dev.holdfast.disk.DurableFiles;
import dev.holdfast.feature.cluster.OnThreeNodes;
import dev.holdfast.feature.housekeeping.ForkFamily;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.OnDisk;
import dev.holdfast.harness.ReplicaFile;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.SilentDamage;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One of three replicas is damaged, or its disk is full. */
public abstract class ClusterDamage extends OnThreeNodes {

    /** Nearly all of the pack, so its middle lies in this file. */
    private final byte[] content = new byte[16 * 1024];

    private final Node node = cluster.node(0);
    private final double reportsBefore = damageReports();
    private Repo repo;
    private String tip;

    @BeforeEach
    void push() {
        new Random(1).nextBytes(content);
        repo = Repo.create(node);
        Git git = Git.init(node.token());
        tip = git.commit("a file", "file", content);
        git.run("push", "--quiet", repo.url(), "main");
        awaitThreeSoundReplicas();
    }

    /** After housekeeping a clone gets the pack as it lies on disk, and before it object by object. */
    @ParameterizedTest(name = "after housekeeping: {0}")
    @ValueSource(booleans = {false, true})
    void theCloneThatMeetsTheDamageReportsItAndTheNextOneWorks(boolean housekept) {
        if (housekept) {
            repo.prune(0);
        }
        damagePack();

        Git first = Git.init(node.token());
        if (first.attempt("fetch", "--quiet", repo.url(), "main").succeeded()) {
            first.run("fsck", "--full");
        }

        awaitReport();
        Git next = Git.cloneOf(repo.url(), node.token());
        assertThat(next.directory().resolve("file")).hasBinaryContent(content);
        awaitHealing();
    }

    @Test
    void theFileReadThatMeetsTheDamageGivesNoWrongBytesAndTheNextOneWorks() {
        damagePack();

        ValidatableResponse first = readFile();
        if (first.extract().statusCode() == 200) {
            assertThat(first.extract().asByteArray()).isEqualTo(content);
        } else {
            Api.problem(first, 500, "corrupt");
        }

        awaitReport();
        assertThat(readFile().statusCode(200).extract().asByteArray()).isEqualTo(content);
        awaitHealing();
    }

    @Test
    void aSharedPackThatIsDamagedAndALostDiskAreHealedAndSharedAgain() throws IOException {
        ForkFamily family = SharedFiles.housekeptWithForks(node);
        SilentDamage.rot(ReplicaFile.PACK.in(family.parent.directory()).get(0));

        family.forks.get(0).verify();
        SharedFiles.awaitIntactAndShared(family);

        // No relative has a file left, so each must be copied from another node.
        for (Repo member : family.all()) {
            DurableFiles.deleteTree(member.directory());
        }
        family.all().forEach(Repo::verify);
        SharedFiles.awaitIntactAndShared(family);
    }

    @Test
    void aReplicaOnAFullDiskStaysBehindUntilThereIsRoom() {
        Node full = cluster.node(2);
        full.stop();
        repo.pin("review", tip).body("results.outcome", contains("written"));

        full.env("HOLDFAST_MIN_FREE_SPACE", "1000000GiB").start();
        try {
            await().untilAsserted(() -> node.api()
                    .get("/jobs?kind=replication&repository_id={}", repo.id())
                    .body("reason", hasItem("resource_exhausted")));
            assertThat(OnDisk.refs(repo.via(full).directory())).doesNotContainKey("refs/keep-around/" + tip);
            repo.via(full).get("/commits/{}", tip).statusCode(200);
        } finally {
            full.env("HOLDFAST_MIN_FREE_SPACE", null).restart();
        }

        await().untilAsserted(() -> repo.get("/replicas").body("current", everyItem(equalTo(true))));
    }

    private ValidatableResponse readFile() {
        return repo.get("/commits/{}/files/file", tip);
    }

    private void damagePack() {
        BitRot.flipMiddle(PackDirectory.of(repo).only(".pack"));
        BitRot.dropCaches(repo);
    }

    private void awaitReport() {
        await("a report of the damage").atMost(Duration.ofSeconds(15)).until(() -> damageReports() > reportsBefore);
    }

    private void awaitHealing() {
        awaitThreeSoundReplicas();
        PackDirectory.of(repo).assertIntact();
    }

    private void awaitThreeSoundReplicas() {
        await().atMost(Duration.ofSeconds(90))
                .untilAsserted(() -> repo.get("/replicas")
                        .body("$", hasSize(3))
                        .body("every { it.current && it.state == 'sound' }", equalTo(true)));
    }

    private double damageReports() {
        return node.metric("holdfast_replica_damage_total", "state=corrupt");
    }
}
