package dev.holdfast.feature.git;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Transfers that end early, on a node of their own so that its threads can be counted. */
class TransferLimitsIT {
    private static Node node;

    private final Repo repo = Repo.create(node);
    private final Git git = Git.init(Node.ADMIN_TOKEN);

    @BeforeAll
    static void start() {
        node = Node.on(Stores.fresh()).env("HOLDFAST_MAX_PACK_SIZE", "20MiB").start();
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void aPackOverTheLimitIsRefusedWithTheRemedyAndLeavesNoFiles() {
        commitNoise(21);

        assertThat(git.attempt("push", repo.url(), "main").err())
                .contains("larger than 20971520 bytes", "HOLDFAST_MAX_PACK_SIZE");
        assertThat(repo.refs()).isEmpty();
        assertThat(GitExchange.files(repo)).isEmpty();
    }

    @Test
    void aClientThatLeavesInMidPushLeavesNothingBehind() {
        String sha = commitNoise(1);
        byte[] half = Arrays.copyOf(GitExchange.pack(git, "main", "--revs"), 1 << 19);
        try (GitExchange push = GitExchange.push(repo, "refs/heads/main", sha)) {
            push.send(half);
            await().until(() -> !GitExchange.files(repo).isEmpty());
        }
        for (int early = 0; early < 10; early++) {
            GitExchange.push(repo, "refs/heads/main", sha).close();
        }

        awaitNoTransfer();
        await().untilAsserted(() -> assertThat(GitExchange.files(repo)).isEmpty());
        assertThat(repo.refs()).isEmpty();
    }

    @Test
    void aClientThatLeavesInMidCloneLeavesNoThreadBehind() {
        String sha = commitNoise(19);
        git.run("push", repo.url(), "main");
        GitExchange clone = GitExchange.slowClone(repo, sha);
        assertThat(node.metric("holdfast_storage_transfers")).isPositive();

        clone.close();

        awaitNoTransfer();
        repo.prune(0);
    }

    private String commitNoise(int mebibytes) {
        git.run("config", "core.compression", "0");
        return git.commit("noise", "noise", GitExchange.noise(mebibytes << 20));
    }

    /** Well before the minute after which a silent client is given up on. */
    private static void awaitNoTransfer() {
        await().atMost(Duration.ofSeconds(40)).until(() -> node.metric("holdfast_storage_transfers") == 0);
    }
}
