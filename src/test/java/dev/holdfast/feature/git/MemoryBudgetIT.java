package dev.holdfast.feature.git;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.oneOf;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import io.restassured.response.ValidatableResponse;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Every kind of work that takes memory, all at once, and together several times what the heap has. */
@Tag("slow")
class MemoryBudgetIT {
    private static final int COMMITS = 30_000;
    private static final int CLIENTS_OF_EACH_KIND = 5;
    private static final int FILE_BYTES = 16 << 20;
    private static final String CLAIMED = "holdfast_memory_claimed_bytes";

    private final Node node = Node.on(Stores.fresh()).jvm("-Xmx256m", "-XX:+ExitOnOutOfMemoryError");
    private final AtomicInteger refused = new AtomicInteger();

    @Test
    void eachIsServedOrToldToComeBackAndTheHeapNeverRunsOut() throws Exception {
        try (node) {
            Repo repo = Repo.create(node.start());
            List<String> history = repo.pushCommits("main", COMMITS);
            Git git = Git.init(node.token());
            byte[] content = new byte[FILE_BYTES];
            git.commit("whole", "large", content);
            content[0]++;
            String tip = git.commit("delta", "large", content);
            byte[] deltas = GitExchange.pack(git, tip, "--revs");
            git.run("push", "--quiet", repo.url(), "main:large");

            Map<String, Supplier<Boolean>> kinds = Map.of(
                    "a pack with a large delta", () -> push(Repo.create(node), tip, deltas),
                    "a push of many refs", () -> deleteManyRefs(repo),
                    "a fetch with many wants", () -> fetch(repo, history.get(0), 200_000),
                    "a clone", () -> fetch(repo, history.get(COMMITS - 1), 1),
                    "a walk", () -> served(repo.get("/commits/{}/retained-by", history.get(0))),
                    "one version of a large file", () -> served(repo.get("/commits/{}/files/large", tip)),
                    "the other version",
                            () -> served(repo.get("/commits/{}/files/large", git.run("rev-parse", "main~"))),
                    "many pins",
                            () -> served(
                                    repo.pin("review", history.subList(0, 1000).toArray(String[]::new))));
            assertThat(claimedDuringADownload(repo, List.of(tip, git.run("rev-parse", "main~"))))
                    .as("for the version that is stored as a delta")
                    .isGreaterThanOrEqualTo(3.0 * FILE_BYTES - (1 << 20));
            atOnce(kinds.values());

            assertThat(refused).as("requests that were refused").hasPositiveValue();
            kinds.forEach((kind, request) -> await(kind + ", alone").until(request::get));
            await("all to be given back but the cached clones").until(() -> node.metric(CLAIMED) <= 16 << 20);
            assertThat(node.isRunning()).isTrue();
        }
    }

    /** The most that is claimed while a client has begun to read one version of the large file, and takes no more. */
    private double claimedDuringADownload(Repo repo, List<String> commits) {
        double most = 0;
        for (String commit : commits) {
            try (SlowDownload download = SlowDownload.file(repo, commit, "large")) {
                most = Math.max(most, node.metric(CLAIMED));
            }
        }
        return most;
    }

    private void atOnce(Collection<Supplier<Boolean>> kinds) throws Exception {
        List<Callable<Boolean>> clients = kinds.stream()
                .flatMap(kind -> Collections.<Callable<Boolean>>nCopies(CLIENTS_OF_EACH_KIND, kind::get).stream())
                .toList();
        ExecutorService threads = Executors.newFixedThreadPool(clients.size());
        try {
            for (Future<Boolean> served : threads.invokeAll(clients)) {
                if (!served.get()) {
                    refused.incrementAndGet();
                }
            }
        } finally {
            threads.shutdownNow();
        }
    }

    private static boolean served(ValidatableResponse response) {
        return response.statusCode(oneOf(200, 429)).extract().statusCode() == 200;
    }

    private static boolean push(Repo repo, String tip, byte[] pack) {
        return served(() -> GitExchange.push(repo, "refs/heads/main", tip).send(pack), "ok refs/heads/main");
    }

    /** None of them exists, so all that counts is the request. */
    private static boolean deleteManyRefs(Repo repo) {
        String commands = IntStream.range(0, 30_000)
                .mapToObj(i -> GitExchange.line("1".repeat(40) + " " + GitExchange.ZERO + " refs/heads/absent-" + i
                        + (i == 0 ? "\0report-status" : "")))
                .collect(Collectors.joining());
        return served(
                () -> GitExchange.of(repo, "git-receive-pack", Map.of()).send(commands + "0000"),
                "ng refs/heads/absent-0");
    }

    private static boolean fetch(Repo repo, String sha, int times) {
        String request = GitExchange.line("want " + sha).repeat(times) + "0000" + GitExchange.line("done");
        return served(() -> GitExchange.of(repo, "git-upload-pack", Map.of()).send(request), "PACK");
    }

    private static boolean served(Supplier<GitExchange> request, String success) {
        try (GitExchange exchange = request.get()) {
            String answer = exchange.answer();
            boolean refused = answer.contains("Other work has the memory");
            assertThat(refused || answer.contains(success))
                    .as(answer.substring(0, Math.min(300, answer.length())))
                    .isTrue();
            return !refused;
        }
    }
}
