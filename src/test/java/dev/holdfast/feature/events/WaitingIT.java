package dev.holdfast.feature.events;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.empty;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.harness.Wire;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Readers that wait for events, on a node that takes few requests at a time. The last test stops the node. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class WaitingIT {
    private static Node node;

    @BeforeAll
    static void start() {
        node = Node.on(Stores.fresh()).env("HOLDFAST_MAX_REQUESTS", 4).start();
    }

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    @Order(0)
    void aThousandReadersOfAnEmptyFeedTakeNoCapacityAndNoConnections() {
        try (WaitingReaders readers = new WaitingReaders(node, 1000).ask("after=latest")) {
            assertThat(node.stores().value(Long.class, """
                    SELECT count(*) FROM pg_stat_activity
                    WHERE datname = current_database() AND backend_type = 'client backend' AND state <> 'idle'""")).isLessThan(10);

            Repo repo = Repo.create(node);

            assertThat(readers.answers())
                    .extracting(answer -> answer.json().findValuesAsText("repository_id"))
                    .containsOnly(List.of(Long.toString(repo.id())));
        }
    }

    @Test
    void aReaderWaitsPastOtherEventsAndHearsOfOneThatAnotherNodeStored() {
        Repo repo = Repo.create(node);
        try (WaitingReaders reader =
                new WaitingReaders(node, 1).ask("after=" + latest() + "&types=job_dead&repository_id=" + repo.id())) {
            repo.pushCommits("main", 1);
            insertDeadJob(0, 1);
            insertDeadJob(repo.id(), 2);

            assertThat(reader.answers().get(0).json().findValuesAsText("job_id"))
                    .containsExactly("2");
        }
    }

    @Test
    void aLimitedTokenHearsOnlyOfItsOwnRepositories() {
        Repo own = Repo.create(node);
        Map<String, ?> limits = Map.of("name", "own", "scope", "read", "repository_ids", List.of(own.id()));
        Api limited = node.api().as(node.api().post("/tokens", limits).extract().path("token"));
        long before = latest();
        insertDeadJob(0, 1);
        insertDeadJob(own.id(), 2);

        limited.get("/events?wait=60&after=" + before).body("job_id", contains(2));
    }

    @Test
    void readersWhoseAnswersAreTooMuchForOneRoundAreAllServed() {
        try (WaitingReaders readers = new WaitingReaders(node, 8).ask("after=latest")) {
            node.stores().sql("""
                    INSERT INTO events (type, repository_id, details)
                    SELECT 'pins_kept', 0, jsonb_build_object('shas', array_fill('a'::text, ARRAY[1000])) FROM generate_series(1, 19)""");

            assertThat(readers.answers()).allMatch(answer -> answer.json().size() == 19);
        }
        await().until(() -> node.metric("holdfast_memory_claimed_bytes") == 0);
    }

    @Test
    void aWaitThatEndsGivesNoEventsAndTheNewPosition() {
        long before = latest();
        Repo.create(node);

        node.api()
                .get("/events?wait=1&types=pins_released&after=" + before)
                .statusCode(200)
                .body("$", empty())
                .header("Holdfast-Next-After", Long.toString(before + 1));
    }

    /** Cursors near the feed's end are served from memory, and the others by PostgreSQL. */
    @Test
    void aReaderThatNeedNotWaitGetsWhatAPlainReadGives() throws IOException {
        long start = latest();
        node.stores().sql("""
                INSERT INTO events (type, repository_id, details)
                SELECT (ARRAY['job_dead', 'pins_kept', 'refs_changed'])[1 + n % 3], -(n % 2), '{}'
                FROM generate_series(1, 2000) AS n ORDER BY n""");
        List<String> filters = List.of("", "&types=pins_kept", "&repository_id=-1", "&types=job_dead&repository_id=0");
        Random random = new Random(18);
        try (Wire wire = new Wire(node)) {
            for (int round = 0; round < 40; round++) {
                String query = "/events?after=" + (start + random.nextInt(1990)) + "&limit=" + (1 + random.nextInt(600))
                        + filters.get(random.nextInt(filters.size()));
                Wire.Answer plain = wire.call("GET", query, null).expect(200);
                Wire.Answer waited = wire.call("GET", query + "&wait=60", null);

                assertThat(waited.text()).as(query).isEqualTo(plain.text());
                assertThat(waited.headers().get("holdfast-next-after"))
                        .isEqualTo(plain.headers().get("holdfast-next-after"));
                assertThat(waited.next() == null).isEqualTo(plain.next() == null);
            }
        }
    }

    @Test
    void aCursorThatTheFeedLacksIsAnErrorAndDisturbsNoOtherReader() {
        Repo.create(node);
        long before = latest();
        node.stores().sql("SELECT setval('event_ids', ?)", before + 10);
        Repo.create(node);
        try (WaitingReaders other = new WaitingReaders(node, 1).ask("after=" + latest())) {
            problem(node.api().get("/events?wait=60&after=" + (before + 5)), 409, "invalid_state");
            problem(node.api().get("/events?wait=60&after=" + (before + 50)), 409, "invalid_state");
            invalid(node.api().get("/events?wait=61"), "wait");

            Repo.create(node);

            assertThat(other.answers().get(0).json()).hasSize(1);
        }
    }

    @Test
    void aReaderThatHangsUpIsForgotten() {
        new WaitingReaders(node, 3).ask("after=latest").close();

        await().until(() -> WaitingReaders.waitingOn(node) == 0);
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aStoppingNodeAnswersItsReaders() {
        try (WaitingReaders reader = new WaitingReaders(node, 1).ask("after=latest")) {
            node.process().destroy();

            // Well before the 60 s that the reader asked to wait.
            await().until(() -> !node.isRunning());
            assertThat(reader.answers().get(0).json()).isEmpty();
        }
    }

    private static long latest() {
        return Long.parseLong(node.api().get("/events?after=latest").extract().header("Holdfast-Next-After"));
    }

    private static void insertDeadJob(long repositoryId, int jobId) {
        String statement =
                "INSERT INTO events (type, repository_id, details) VALUES ('job_dead', ?, jsonb_build_object('job_id', ?))";
        node.stores().sql(statement, repositoryId, jobId);
    }
}
