package dev.holdfast.feature.housekeeping;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.feature.git.GitExchange;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Unchecked;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kept and Whole while housekeeping runs beside clones, pushes and pins. */
@Tag("slow")
class LiveHousekeepingIT {
    private static final long SEED = 7;
    private static final int CLIENTS = 3;
    private static final int ROUNDS = 15;

    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);
    private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();

    @Test
    void whatIsPinnedOrBuiltOnDuringARunIsRescued() throws Exception {
        repo.pushCommits("main", 1);
        String pinned = repo.pushCommits("pinned", 2).get(1);
        String doomed = repo.pushCommits("doomed", 2).get(1);
        Git builder = Git.init(node.token());
        String parent = builder.commit("parent");
        builder.run("push", repo.url(), "main:refs/heads/parent");
        String child = builder.commit("child");
        Git thin = Git.init(node.token());
        String orphan = orphanWithThinBase(thin);
        List.of("pinned", "doomed", "parent", "base").forEach(repo::deleteBranch);
        Path firstSeen = repo.directory().resolve("holdfast-unreachable");
        new ProcessBuilder("mkfifo", firstSeen.toString()).start().waitFor();
        long job = repo.post("/housekeeping", Map.of("grace_seconds", 0))
                .extract()
                .jsonPath()
                .getLong("id");

        // The run reads this file once it has decided what is retained, and waits for its end.
        try (OutputStream pipe = Files.newOutputStream(firstSeen)) {
            repo.pin("late", pinned).statusCode(200);
            push("child", child, GitExchange.pack(builder, parent + ".." + child, "--revs"));
            push("orphan", orphan, GitExchange.pack(thin, orphan + "\n^main", "--revs", "--thin", "--shallow"));
            node.api().get("/jobs/" + job).body("state", equalTo("running"));
        }
        repo.awaitJob(job, "done");

        assertThat(List.of(pinned, child, orphan)).allMatch(repo::canFetch);
        assertThat(repo.canFetch(doomed)).isFalse();
        assertStoreIsClosed();
    }

    @Test
    void slowClonesHoldUpNoRunAndFinishEvenIfTheirCommitsArePruned() {
        List<Repo> repos = List.of(repo, Repo.create(node));
        Git git = Git.init(node.token());
        git.run("config", "core.compression", "0");
        git.commit("in the base", "first", GitExchange.noise(16 << 20));
        git.run("checkout", "--quiet", "-b", "topic");
        String large = git.commit("in the rest", "second", GitExchange.noise(15 << 20));
        for (Repo each : repos) {
            git.run("push", each.url(), "main", "topic");
            each.prune(0);
        }

        try (GitExchange first = GitExchange.slowClone(repos.get(0), large);
                GitExchange second = GitExchange.slowClone(repos.get(1), large)) {
            for (Repo each : repos) {
                Git other = Git.init(node.token());
                other.commit("unrelated");
                other.run("push", "--force", each.url(), "main", ":topic");
                each.prune(0);
                assertThat(each.canFetch(large)).isFalse();
            }
            first.finishClone(large);
            second.finishClone(large);
        }

        Path scratch = repo.directory().resolve("holdfast-tmp");
        await().untilAsserted(() -> assertThat(scratch).isEmptyDirectory());
        assertStoreIsClosed();
    }

    /** A short history is written anew by each run, and a long one stays in its pack. */
    @ParameterizedTest
    @ValueSource(ints = {1, 3000})
    void everyAcknowledgedPinAndRefSurvivesConstantPruning(int history) throws Exception {
        repo.pushCommits("history", history);
        repo.prune(0);
        ExecutorService threads = Executors.newFixedThreadPool(CLIENTS);
        try {
            List<Future<?>> clients = IntStream.range(0, CLIENTS)
                    .<Future<?>>mapToObj(client -> threads.submit(() -> work(client)))
                    .toList();
            while (!clients.stream().allMatch(Future::isDone)) {
                repo.prune(0);
            }
            for (Future<?> client : clients) {
                client.get();
            }
        } finally {
            threads.shutdownNow();
        }
        repo.prune(0);

        assertThat(acknowledged).hasSizeGreaterThan(ROUNDS);
        Git check = Git.init(node.token());
        check.pipe(String.join("\n", acknowledged).getBytes(UTF_8), "fetch", "--stdin", repo.url());
        check.pipe(String.join("\n", acknowledged).getBytes(UTF_8), "rev-list", "--objects", "--stdin");
        check.run("fsck", "--strict");
        assertStoreIsClosed();
    }

    /** Lets go of a commit, and then races housekeeping for it: by a pin, a push that builds on it, or a fetch. */
    private void work(int client) {
        Random random = new Random(SEED + client);
        Git git = Git.init(node.token());
        for (int round = 0; round < ROUNDS; round++) {
            String branch = "refs/heads/" + client + "-" + round;
            git.run("checkout", "--quiet", "--orphan", "round" + round);
            String sha = git.commit("first");
            git.run("push", repo.url(), "HEAD:" + branch);
            git.run("push", repo.url(), ":" + branch);
            switch (random.nextInt(5)) {
                case 0 -> {
                    String child = git.commit("second");
                    String report = GitExchange.push(repo, branch, child)
                            .send(GitExchange.pack(git, sha + ".." + child, "--revs"))
                            .answer();
                    assertThat(report).containsAnyOf("ok " + branch, "is missing");
                    if (report.contains("ok " + branch)) {
                        acknowledged.add(child);
                    }
                }
                case 1 -> Git.init(node.token()).attempt("fetch", repo.url(), sha);
                default -> pin(sha);
            }
        }
    }

    private void pin(String sha) {
        String outcome = repo.pin("stress", sha).extract().path("results[0].outcome");
        assertThat(outcome).isIn("written", "pending", "commit_missing");
        if (outcome.equals("pending")) {
            // It may have been pruned before the pin was stored.
            outcome = await().until(
                            () -> repo.get("/pins/" + sha).extract().<String>path("state"),
                            state -> !state.equals("pending"));
            assertThat(outcome).isIn("kept", "missing");
        }
        if (!outcome.endsWith("missing")) {
            acknowledged.add(sha);
            assertThat(repo.canFetch(sha)).isTrue();
        }
    }

    /** Pushes the branch {@code base}, and gives a commit whose tree is that one's without a file, and so a delta of it. */
    private String orphanWithThinBase(Git git) {
        IntStream.range(0, 30)
                .forEach(file ->
                        Unchecked.run(() -> Files.writeString(git.directory().resolve("file" + file), "text " + file)));
        git.commit("base");
        git.run("push", repo.url(), "main:refs/heads/base");
        git.run("rm", "--quiet", "file.txt");
        return git.run("commit-tree", "-m", "orphan", git.run("write-tree"));
    }

    private void push(String branch, String sha, byte[] pack) {
        assertThat(GitExchange.push(repo, "refs/heads/" + branch, sha)
                        .send(pack)
                        .answer())
                .contains("ok refs/heads/" + branch);
    }

    /** Whatever an object on disk refers to is on disk, reachable or not, and the replica was never taken for damaged. */
    private void assertStoreIsClosed() {
        Git git = Git.init(node.token());
        Unchecked.run(() -> Files.writeString(
                git.directory().resolve(".git/objects/info/alternates"),
                repo.directory().resolve("objects") + "\n"));
        String all = git.run("cat-file", "--batch-all-objects", "--batch-check=%(objectname)");
        git.pipe(all.getBytes(UTF_8), "rev-list", "--objects", "--stdin");
        assertThat(node.stores().value(String.class, "SELECT state FROM replicas WHERE repository_id = ?", repo.id()))
                .isEqualTo("sound");
    }
}
