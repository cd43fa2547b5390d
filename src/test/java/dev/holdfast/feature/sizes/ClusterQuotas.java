package dev.holdfast.feature.sizes;

import static dev.holdfast.feature.authoring.Author.with;
import static dev.holdfast.feature.sizes.Sizes.commitOf;
import static dev.holdfast.feature.sizes.Sizes.noise;
import static dev.holdfast.feature.sizes.Sizes.onDisk;
import static dev.holdfast.feature.sizes.Sizes.pastQuota;
import static dev.holdfast.feature.sizes.Sizes.reported;
import static dev.holdfast.feature.sizes.Sizes.setQuota;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.cluster.OnThreeNodes;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.model.Sha;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** Sizes and quotas on three replicas. */
public abstract class ClusterQuotas extends OnThreeNodes {
    private static final int WRITE = 100_000;

    private final Repo repo = Repo.create(cluster.node(0));

    @Test
    void writesThroughOneNodeAfterTheOtherNeverPassTheQuota() {
        setQuota(repo, 350_000);
        via(0).post("/commits", commitOf(WRITE)).statusCode(201);
        via(1).upload(noise(WRITE)).statusCode(201);
        via(2).upload(noise(WRITE)).statusCode(201);

        Git git = Git.init(repo.node().token());
        git.commit("large", "large", noise(WRITE));
        for (Node node : cluster.nodes()) {
            pastQuota(repo.via(node).upload(noise(WRITE)));
            pastQuota(repo.via(node).post("/commits", commitOf(WRITE)));
            assertThat(git.attempt("push", repo.via(node).url(), "main:topic").err())
                    .contains("quota of 350000 bytes");
        }

        assertThat(replicaSizes()).allSatisfy(size -> assertThat(size).isBetween(300_000L, 350_000L));
        awaitLargestReplica();
        repo.prune(0);
        assertThat(awaitLargestReplica()).isLessThan(150_000);
    }

    @Test
    void writersAtOnceOvershootByOneWriteEachAndEveryReplicaGetsWhatWasAccepted() {
        setQuota(repo, 150_000);

        List<CompletableFuture<Integer>> writers = cluster.nodes().stream()
                .map(node -> CompletableFuture.supplyAsync(
                        () -> uploadUntilRefused(repo.via(node)), task -> new Thread(task).start()))
                .toList();

        assertThat(writers).map(CompletableFuture::join).allMatch(accepted -> accepted <= 1);
        long accepted = writers.stream().mapToInt(CompletableFuture::join).sum();
        assertThat(accepted).isPositive();
        assertThat(replicaSizes()).allMatch(size -> size / WRITE == accepted);
    }

    @Test
    void aCopyFromAForkThatIsTooLargeReachesNoReplica() {
        Repo fork = Repo.create(cluster.node(0), Map.of("relative_path", "fork.git", "replication_factor", 1));
        String small = fork.post("/commits", commitOf(1000)).extract().path("sha");
        String large = fork.post("/commits", commitOf(WRITE)).extract().path("sha");
        setQuota(repo, 50_000);

        for (Node node : cluster.nodes()) {
            pastQuota(repo.via(node).post("/ref-transactions", branchFrom(fork, large)));
        }
        assertThat(replicaSizes()).containsOnly(0L);
        repo.post("/ref-transactions", branchFrom(fork, small)).statusCode(200);
    }

    @Test
    void aQuotaOrAnExpiryWaitsUntilEveryNodeIsUpgraded() {
        cluster.stores().sql("""
                INSERT INTO nodes (name, virtual_storage, disk_id, process_id, heartbeat_at)
                VALUES ('old', 'other', gen_random_uuid(), gen_random_uuid(), now())""");
        try {
            problem(repo.patch(Map.of("quota_bytes", 1)), 409, "invalid_state");
            problem(repo.patch(Map.of("expires_at", "2999-01-01T00:00:00Z")), 409, "invalid_state");
            repo.patch("{\"quota_bytes\": null}").statusCode(200);
        } finally {
            cluster.stores().sql("DELETE FROM nodes WHERE name = 'old'");
        }
    }

    private static int uploadUntilRefused(Repo through) {
        int accepted = 0;
        while (accepted < 5 && through.upload(noise(WRITE)).extract().statusCode() == 201) {
            accepted++;
        }
        return accepted;
    }

    private static Map<String, ?> branchFrom(Repo fork, String sha) {
        return with(QuotaIT.update("refs/heads/main", Sha.ZERO, sha), "from_repository_id", fork.id());
    }

    private long awaitLargestReplica() {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(reported(repo)).isEqualTo(Collections.max(replicaSizes())));
        return reported(repo);
    }

    private List<Long> replicaSizes() {
        return cluster.nodes().stream().map(node -> onDisk(repo.via(node))).toList();
    }

    private Repo via(int node) {
        return repo.via(cluster.node(node));
    }
}
