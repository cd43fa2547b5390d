package dev.holdfast.feature.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.endsWith;
import static org.hamcrest.Matchers.equalTo;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import io.restassured.response.ValidatableResponse;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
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
    private static final int NOTES = 16;
    private static final int FILE_BYTES = 16 << 20;
    private static final String CLAIMED = "holdfast_memory_claimed_bytes";

    /** With all clients on few processors, a read may wait longer than the default timeout for the refs of the pins before it. */
    private final Node node = Node.on(Stores.fresh())
            .env("HOLDFAST_STORAGE_TIMEOUT", "1m")
            .jvm("-Xmx256m", "-XX:+ExitOnOutOfMemoryError");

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
            String whole = git.run("rev-parse", "main~");
            String before = git.commit("text", "text", text("before"));
            String after = git.commit("other text", "text", text("after"));
            git.run("push", "--quiet", repo.url(), "main:large");

            Map<String, Supplier<Boolean>> kinds = Map.ofEntries(
                    entry("a pack with a large delta", () -> push(Repo.create(node), tip, deltas)),
                    entry("a push of many refs", () -> deleteManyRefs(repo)),
                    entry("a fetch with many wants", () -> fetch(repo, history.get(0), 200_000)),
                    entry("a clone", () -> fetch(repo, history.get(COMMITS - 1), 1)),
                    entry("a walk", () -> served(repo.get("/commits/{}/retained-by", history.get(0)))),
                    entry("one version of a large file", () -> served(repo.get("/commits/{}/files/large", tip))),
                    entry("the other version", () -> served(repo.get("/commits/{}/files/large", whole))),
                    entry("many pins", () -> pin(repo, history.subList(0, 1000))),
                    entry("an import of notes", this::importNotes),
                    entry("a diff", () -> diff(repo, before, after)),
                    entry("a large JSON body", this::postLargeNote),
                    entry("housekeeping", () -> housekeep(repo)));
            assertThat(claimedDuringADownload(repo, List.of(tip, whole)))
                    .as("for the version that is stored as a delta")
                    .isGreaterThanOrEqualTo(3.0 * FILE_BYTES - (1 << 20));
            atOnce(kinds);

            assertThat(refused).as("requests that were refused").hasPositiveValue();
            await("all to be given back but the cached commits").until(() -> node.metric(CLAIMED) <= 16 << 20);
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

    /** Each client asks once, and then again for as long as no client of its kind has been served. */
    private void atOnce(Map<String, Supplier<Boolean>> kinds) throws Exception {
        Set<String> served = ConcurrentHashMap.newKeySet();
        List<Callable<Object>> clients = new ArrayList<>();
        kinds.forEach((kind, request) -> clients.addAll(Collections.nCopies(
                CLIENTS_OF_EACH_KIND,
                Executors.callable(() -> await(kind)
                        .atMost(Duration.ofMinutes(3))
                        .pollInSameThread()
                        .pollDelay(Duration.ZERO)
                        .pollInterval(Duration.ofSeconds(1))
                        .until(() -> {
                            if (request.get()) {
                                served.add(kind);
                            } else {
                                refused.incrementAndGet();
                            }
                            return served.contains(kind);
                        })))));
        ExecutorService threads = Executors.newFixedThreadPool(clients.size());
        try {
            for (Future<Object> client : threads.invokeAll(clients)) {
                client.get();
            }
        } finally {
            threads.shutdownNow();
        }
        assertThat(served).as("the kinds that were served").isEqualTo(kinds.keySet());
    }

    /** A 202 says that the pins are stored, but are not written yet. */
    private static boolean pin(Repo repo, List<String> shas) {
        ValidatableResponse response = repo.pin("review", shas.toArray(String[]::new));
        return response.extract().statusCode() != 202 && served(response);
    }

    /** Just under the size up to which a diff shows a file. */
    private static String text(String last) {
        return IntStream.range(0, 150_000).mapToObj(i -> "line " + i + "\n").collect(Collectors.joining()) + last
                + "\n";
    }

    private static boolean diff(Repo repo, String from, String to) {
        return served(repo.get("/diff?from={}&to={}", from, to), 200, diff -> diff.body(endsWith("-before\n+after\n")));
    }

    private static JsonObject note(String body) {
        return JsonObject.of(
                "noteable",
                JsonObject.of("type", "merge_request", "id", "1"),
                "project_id",
                7,
                "author",
                "ada",
                "body",
                body);
    }

    private boolean importNotes() {
        String body = "x".repeat(500_000);
        String file = IntStream.range(0, NOTES)
                .mapToObj(i -> note(body)
                                .put("external_id", UUID.randomUUID().toString())
                                .encode() + "\n")
                .collect(Collectors.joining());
        return served(
                node.api()
                        .request()
                        .contentType("application/x-ndjson")
                        .body(file.getBytes(UTF_8))
                        .post("/notes/import")
                        .then(),
                200,
                report -> report.body("imported", equalTo(NOTES)));
    }

    /** JSON spells each of these characters with six bytes, so the request is near the limit of 4 MiB. */
    private boolean postLargeNote() {
        String body = "\1".repeat(650_000);
        return served(
                node.api().post("/notes", note(body).encode()),
                201,
                note -> assertThat(note.extract().<String>path("body").equals(body))
                        .isTrue());
    }

    /** A run waits for its memory, so it is never refused once its job is there. */
    private static boolean housekeep(Repo repo) {
        return served(repo.post("/housekeeping", Map.of()), 202, job -> {
            repo.awaitJob(job.extract().jsonPath().getLong("id"), "done");
            assertThat(GitExchange.files(repo)).anyMatch(file -> file.endsWith(".bitmap"));
        });
    }

    private static boolean served(ValidatableResponse response) {
        return served(response, 200, anyBody -> {});
    }

    private static boolean served(ValidatableResponse response, int success, Consumer<ValidatableResponse> check) {
        int status = response.extract().statusCode();
        if (status == 429) {
            return false;
        }
        assertThat(status).as(() -> response.extract().asString()).isEqualTo(success);
        check.accept(response);
        return true;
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
