package dev.holdfast.peer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.feature.git.SlowDownload;
import dev.holdfast.harness.Cluster;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Two nodes with four transfers each, of which one repository's clients may have three. */
@Tag("slow")
class ScarceTransfersIT {
    private static final int SHARE = 3;
    private static final int SLOW = 16 << 10;

    private static Cluster cluster;
    private static Repo large;
    private static Node holder;
    private static Node relay;
    private static String sha;

    @BeforeAll
    static void start() {
        cluster = Cluster.start(
                2, node -> node.env("HOLDFAST_STORAGE_MAX_TRANSFERS", SHARE + 1).jvm("-Xmx192m"));
        Watch.wholeness(cluster.nodes());
        Repo created = Watch.create(cluster.node(0), 1);
        holder = cluster.node(Watch.replicas(created).get(0));
        relay = Watch.except(cluster.nodes(), holder).get(0);
        large = created.via(holder);
        Git git = Git.init(holder.token());
        git.run("config", "core.compression", "0");
        sha = git.commit("large", "noise", GitExchange.noise(30 << 20));
        git.run("push", large.url(), "main");
        // Housekeeping would otherwise come by itself, and take a transfer.
        large.prune(0);
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    /** With the share spent, a client is given ten seconds. The socket buffers hide these readers' progress for over a minute. */
    @Test
    void steadyReadersOutlastTheTimeThatAStalledOneIsGiven() {
        try (SlowDownload direct = SlowDownload.clone(large, sha);
                SlowDownload relayed = SlowDownload.clone(large.via(relay), sha);
                SlowDownload backup = SlowDownload.backup(large)) {
            Stream.of(direct, relayed, backup)
                    .map(download -> CompletableFuture.runAsync(
                            () -> download.read(SLOW, Duration.ofSeconds(13)), task -> new Thread(task).start()))
                    .toList()
                    .forEach(CompletableFuture::join);

            assertThat(transfers(holder)).isGreaterThanOrEqualTo(SHARE);
            direct.finishClone(sha);
            relayed.finishClone(sha);
            assertThat(backup.finish()).hasSizeGreaterThan(30 << 20);
        }
        await().until(() -> transfers(holder) == 0);
    }

    @Test
    void readersThatStallGiveWayWhetherOrNotTheyAreRelayed() {
        for (Node via : List.of(holder, relay)) {
            List<SlowDownload> stalled = Stream.generate(() -> SlowDownload.clone(large.via(via), sha))
                    .limit(SHARE)
                    .toList();

            // Well before the minute that a client may stall on a quiet node.
            await().atMost(Duration.ofSeconds(30)).until(() -> transfers(holder) < SHARE);

            stalled.forEach(SlowDownload::close);
            await().until(() -> transfers(holder) == 0);
        }
    }

    @Test
    void aCopyThatItsOwnNodeRefusesTakesNothingFromTheSource() {
        List<Repo> busy = Stream.generate(() -> Watch.create(relay, 1))
                .filter(repo -> Watch.replicas(repo).contains(relay.name()))
                .limit(2)
                .toList();
        Repo target = busy.get(0);
        List<GitExchange> pushes = Stream.of(0, 0, 1, 1)
                .map(index -> GitExchange.push(busy.get(index), "refs/heads/x", "1".repeat(40))
                        .send("PACK"))
                .toList();
        await().until(() -> transfers(relay) == SHARE + 1);

        target.post(
                        "/ref-transactions",
                        Map.of(
                                "updates",
                                        List.of(Map.of(
                                                "name",
                                                "refs/heads/copy",
                                                "old_sha",
                                                GitExchange.ZERO,
                                                "new_sha",
                                                sha)),
                                "from_repository_id", large.id()))
                .statusCode(429);

        assertThat(transfers(holder)).isZero();
        pushes.forEach(GitExchange::close);
        await().until(() -> transfers(relay) == 0);
    }

    private static int transfers(Node node) {
        return (int) node.metric("holdfast_storage_transfers");
    }
}
