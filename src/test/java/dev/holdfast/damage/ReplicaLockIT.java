package dev.holdfast.damage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;

import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Slow work does not hold a replica's lock, and a lock that is held troubles no other repository. The storage timeout
 * is short here, so a write that has to queue behind such work fails.
 */
@Tag("slow")
class ReplicaLockIT {
    private static final Duration STORAGE_TIMEOUT = Duration.ofSeconds(3);

    private static Node node;

    private final Repo repo = Repo.create(node);

    @BeforeAll
    static void start() {
        node = Node.on(Stores.fresh())
                .env("HOLDFAST_STORAGE_TIMEOUT", STORAGE_TIMEOUT.toSeconds() + "s")
                .jvm("-Xmx2g")
                .start();
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void writesGoOnWhileClientsReadALargeFileThatIsManyDeltasDeep() throws IOException {
        List<String> shas = repo.pushCommits("main", 4);
        String file = repo.path("/commits/" + DeepFile.pushTo(repo) + "/files/" + DeepFile.NAME);

        try (BusyClients readers = new BusyClients(node, 12, wire -> wire.call("GET", file, null))) {
            await().atMost(Duration.ofMinutes(1)).until(() -> readers.succeeded() > 0);

            for (String sha : shas) {
                assertPinIsWritten(repo, sha);
                repo.pushCommits("beside-" + sha, 1);
            }
        }
    }

    @Test
    void thousandsOfTagsThatEachNameTheOneBeforeArePushedAndWritesGoOn() {
        int tags = 4_000;
        Git git = Git.init(node.token());
        String commit = git.commit("tagged");
        git.pipe(chainOfTags(commit, tags), "fast-import", "--quiet");

        git.run("push", "--quiet", repo.url(), "main", "refs/tags/*:refs/tags/*");

        assertPinIsWritten(repo, commit);
        assertThat(git.run("ls-remote", "--tags", repo.url()).lines())
                .filteredOn(line -> line.endsWith("^{}"))
                .hasSize(tags)
                .allMatch(line -> line.startsWith(commit));
    }

    @Test
    void aRepackThatWaitsForPostgresqlTroublesNoNeighbour() throws SQLException {
        String sha = repo.pushCommits("main", 1).get(0);
        repo.pushCommits("topic", 1);
        repo.deleteBranch("topic");
        Repo neighbour = Repo.create(node);
        String commit = repo.path("/commits/" + sha);
        String transactions = repo.path("/ref-transactions");
        double openings = circuitOpenings();

        try (Connection rowLock = stallHousekeepingAtTheFence();
                BusyClients readers = new BusyClients(node, 160, wire -> wire.call("GET", commit, null));
                BusyClients writers =
                        new BusyClients(node, 8, wire -> wire.call("POST", transactions, creation(sha)))) {
            try {
                useFor(neighbour, STORAGE_TIMEOUT.multipliedBy(2));
                assertThat(fenceWaits()).isTrue();
                assertThat(readers.answered()).isPositive();
            } finally {
                rowLock.rollback();
            }
            await().until(() -> writers.succeeded() > 0);
        }

        await().untilAsserted(() -> node.api()
                .get("/jobs?kind=housekeeping&repository_id={}", repo.id())
                .body("state", contains("done")));
        assertThat(circuitOpenings()).isEqualTo(openings);
    }

    private static byte[] chainOfTags(String commit, int count) {
        StringBuilder stream = new StringBuilder();
        for (int tag = 1; tag <= count; tag++) {
            stream.append("tag t%d\nmark :%d\nfrom %s\ntagger Test <test@example.invalid> 1700000000 +0000\ndata 0\n"
                    .formatted(tag, tag, tag == 1 ? commit : ":" + (tag - 1)));
        }
        return stream.toString().getBytes(UTF_8);
    }

    /**
     * Gives the transaction that holds the repository's row. Asking for a run needs that row too, so the run is first
     * held up at reading the ref log.
     */
    private Connection stallHousekeepingAtTheFence() throws SQLException {
        Connection rowLock;
        try (Connection logLock = holding("LOCK TABLE ref_log")) {
            repo.post("/housekeeping", Map.of("grace_seconds", 0)).statusCode(202);
            rowLock = holding("SELECT FROM repositories WHERE id = " + repo.id() + " FOR NO KEY UPDATE");
            logLock.rollback();
        }
        await("the repack to wait at the fence").until(ReplicaLockIT::fenceWaits);
        return rowLock;
    }

    private static Connection holding(String lock) throws SQLException {
        Connection connection = node.stores().connect();
        connection.setAutoCommit(false);
        try (Statement statement = connection.createStatement()) {
            statement.execute(lock);
        }
        return connection;
    }

    private static boolean fenceWaits() {
        return node.stores().lockWaits("%fence = fence + 1%") > 0;
    }

    private static Map<String, ?> creation(String sha) {
        return Map.of("updates", List.of(Map.of("name", "refs/heads/" + UUID.randomUUID(), "new_sha", sha)));
    }

    /** Pushes, reads and pins without a pause, and expects each to succeed. */
    private static void useFor(Repo repo, Duration duration) {
        Instant end = Instant.now().plus(duration);
        do {
            String sha = repo.pushCommits(UUID.randomUUID().toString(), 1).get(0);
            repo.get("/commits/" + sha).statusCode(200);
            assertPinIsWritten(repo, sha);
        } while (Instant.now().isBefore(end));
    }

    private static void assertPinIsWritten(Repo repo, String sha) {
        repo.pin("review", sha).body("results.outcome", contains("written"));
    }

    private static double circuitOpenings() {
        return node.metric("holdfast_storage_circuit_changes_total", "state=open");
    }
}
