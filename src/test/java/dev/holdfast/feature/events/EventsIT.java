package dev.holdfast.feature.events;

import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsString;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.everyItem;
import static org.hamcrest.Matchers.hasItem;
import static org.hamcrest.Matchers.hasSize;
import static org.hamcrest.Matchers.not;

import dev.holdfast.feature.adoption.Foreign;
import dev.holdfast.feature.cluster.Watch;
import dev.holdfast.feature.notes.Examples;
import dev.holdfast.harness.Api;
import dev.holdfast.harness.Backups;
import dev.holdfast.harness.Git;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import dev.holdfast.store.events.EventType;
import io.restassured.response.ValidatableResponse;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** On a node of its own, since it ages the whole feed. */
class EventsIT {
    private static Node node;

    private final Api api = node.api();
    private final long start = position(api.get("/events?after=latest"));

    @BeforeAll
    static void startNode() {
        node = Node.on(Stores.fresh()).start();
    }

    @AfterAll
    static void stopNode() {
        node.close();
    }

    @Test
    void itTellsWhatWasCommittedInOrderAndNothingOfWhatFailed() {
        Repo repo = Repo.create(node, Map.of("relative_path", "told.git"));
        String sha = repo.pushCommits("main", 1).get(0);
        api.post("/repositories", Map.of("relative_path", "told.git")).statusCode(409);
        repo.post("/ref-transactions", Map.of("updates", List.of(Map.of("name", "refs/heads/main", "new_sha", sha))))
                .statusCode(409);
        repo.pin("review", sha, "1".repeat(40)).statusCode(200);
        repo.release("review");
        repo.patch(Map.of("relative_path", "renamed.git")).statusCode(200);
        api.delete(repo.path("")).statusCode(204);

        api.get("/events?after=" + start)
                .body(
                        "type",
                        contains(
                                "repository_created",
                                "refs_changed",
                                "pins_kept",
                                "pins_released",
                                "repository_renamed",
                                "repository_deleted"))
                .body("repository_id", everyItem(equalTo((int) repo.id())))
                .body("[1].changes.name", contains("refs/heads/main"))
                .body("[1].changes.new_sha", contains(sha))
                .body("[2].shas", contains(sha))
                .body("[4].from", equalTo("told.git"))
                .body("[4].relative_path", equalTo("renamed.git"));
        assertThat(api.list("/events?limit=2&after=" + start)).hasSize(6).doesNotHaveDuplicates();
    }

    @Test
    void everyEventNamesItsActor() {
        String token = api.post("/tokens", Map.of("name", "forge", "scope", "admin"))
                .extract()
                .path("token");
        Api forge = api.as(token);
        Repo repo = new Repo(node, id(forge.post("/repositories", Map.of("relative_path", "acted.git"))));
        Git git = Git.init(token);
        String sha = git.commits("main", 1).get(0);
        git.run("push", "--quiet", repo.url(), "main", "main:other");
        Map<String, ?> pin = Map.of(
                "repositories",
                List.of(Map.of("id", repo.id())),
                "shas",
                List.of(sha),
                "owner",
                "review",
                "source",
                "test");
        forge.post("/keep-around", pin).statusCode(200);
        long fork = id(forge.post(repo.path("/forks"), Map.of("relative_path", "acted-fork.git")));
        forge.delete(repo.path("/pins?owner=review")).statusCode(204);
        forge.patch(repo.path(""), Map.of("default_branch", "other", "relative_path", "moved.git"))
                .statusCode(200);
        forge.request()
                .contentType("application/octet-stream")
                .body(Backups.take(repo))
                .post("/repositories/restore?relative_path=acted-copy.git")
                .then()
                .statusCode(201);
        forge.delete(repo.path("")).statusCode(204);
        forge.post(repo.path("/undelete")).statusCode(200);
        forge.delete(repo.path("?purge=true")).statusCode(202);

        api.get("/events?after=" + start)
                .body("actor", everyItem(equalTo("forge")))
                .body("type.unique()", hasSize(EventType.values().length - 1))
                .body("type", not(hasItem("job_dead")));

        node.stores().sql("UPDATE repositories SET expires_at = now() WHERE id = ?", fork);
        api.get("/events?wait=60&types=repository_deleted&after={}&repository_id={}", start, fork)
                .body("actor", contains("holdfast"));
    }

    @Test
    void anImportAnAdoptionAndANotesPinNameTheirActor() {
        Repo source = Repo.create(node);
        String sha = source.pushCommits("main", 1).get(0);
        Foreign foreign = Foreign.create(node);
        foreign.push("refs/heads/main");
        Api mover = api.as(api.post("/tokens", Map.of("name", "mover", "scope", "admin"))
                .extract()
                .path("token"));
        long before = position(api.get("/events?after=latest"));

        Map<String, ?> wanted = Map.of(
                "relative_path", "imported.git", "url", source.url(), "username", "git", "password", node.token());
        source.awaitJob(Watch.job(mover.post("/repositories/import", wanted)), "done");
        mover.post(
                        "/repositories/adopt",
                        Map.of(
                                "node",
                                node.name(),
                                "replica_path",
                                foreign.replicaPath(),
                                "relative_path",
                                "adopted.git"))
                .statusCode(201);
        mover.post("/notes", Examples.note("1", "position", Examples.position(source, sha)))
                .body("pins.outcome", contains("written"));

        api.get("/events?after=" + before)
                .body(
                        "findAll { it.type == 'repository_created' }.relative_path",
                        contains("imported.git", "adopted.git"))
                .body("findAll { it.type == 'pins_kept' }.shas", contains(List.of(sha)))
                .body("actor", everyItem(equalTo("mover")));
    }

    @Test
    void aChangeOfTheDefaultBranchHasAnEventEvenWhileAnOlderNodeIsListed() {
        Repo repo = Repo.create(node);
        repo.pushCommits("trunk", 1);
        repo.pushCommits("next", 1);
        repo.patch(Map.of("default_branch", "next")).statusCode(200);
        repo.patch(Map.of("default_branch", "next")).statusCode(200);
        node.stores().sql("UPDATE nodes SET feature_level = feature_level - 100");
        repo.patch(Map.of("default_branch", "trunk")).statusCode(200);
        node.stores().sql("UPDATE nodes SET feature_level = feature_level + 100");

        api.get("/events?types=default_branch_changed&after=" + start)
                .body("from", contains("main", "trunk", "next"))
                .body("default_branch", contains("trunk", "next", "trunk"))
                .body("actor", contains("admin", "admin", "admin"));
    }

    @Test
    void aReaderMayStartAtTheEndAndChooseTypes() {
        Repo repo = Repo.create(node);
        repo.pin("review", repo.pushCommits("main", 1).get(0)).statusCode(200);

        assertThat(position(api.get("/events?after={}", " Latest ").body("$", empty())))
                .isEqualTo(start + 3);
        api.get("/events?after={}&types={}", start, "PINS_KEPT, repository_created")
                .body("type", contains("repository_created", "pins_kept"));
        invalid(api.get("/events?types=pins_kept,pushed"), "types").body("detail", containsString("refs_changed"));
    }

    @Test
    void aSearchForARareTypeGoesOnThroughEmptyPages() {
        node.stores().sql("""
                WITH added AS (INSERT INTO events (id, type, repository_id, details)
                               SELECT nextval('event_ids'), CASE n WHEN 50001 THEN 'job_dead' ELSE 'pins_kept' END, 0, '{}'
                               FROM generate_series(1, 50001) AS n RETURNING id)
                UPDATE event_feed SET newest_id = (SELECT max(id) FROM added)""");

        assertThat(position(api.get("/events?types=job_dead&after=" + start).body("$", empty())))
                .isEqualTo(start + 50_000);
        assertThat(api.list("/events?types=job_dead&after=" + start)).hasSize(1);
        api.get("/events?wait=60&types=job_dead&after=" + start).body("$", hasSize(1));
        node.stores().sql("DELETE FROM events WHERE id > ? AND type = 'pins_kept'", start);
    }

    @Test
    void theEventsOfOneWriteFollowItsRefLog() {
        Repo repo = Repo.create(node);
        Git git = Git.init(node.token());
        String sha = git.commits("main", 1).get(0);

        git.run("push", "--quiet", repo.url(), "main", "main:refs/keep-around/" + sha, "main:refs/tags/v1");

        assertThat(node.stores()
                        .sql("SELECT name FROM ref_log WHERE repository_id = ? ORDER BY generation, step", repo.id()))
                .extracting(row -> row.get("name"))
                .containsExactly("refs/heads/main", "refs/keep-around/" + sha, "refs/tags/v1");
        api.get("/events?after=" + (start + 1))
                .body("type", contains("refs_changed", "pins_kept", "refs_changed"))
                .body("generation", everyItem(equalTo(1)))
                .body("[2].changes.name", contains("refs/tags/v1"));
    }

    @Test
    @Tag("slow")
    void theFeedIsReadAndTrimmedAcrossASkipOfItsIds() {
        Repo.create(node);
        long before = position(api.get("/events?after=" + start));
        node.stores().sql("SELECT setval('event_ids', ?)", before + 1_000_000);
        Repo.create(node);

        assertThat(api.list("/events?limit=1&after=" + start))
                .map(EventsIT::eventId)
                .containsExactly(before, before + 1_000_001);
        problem(api.get("/events?after=" + (before + 1)), 409, "invalid_state");
        assertThat(ageAll()).isEqualTo(before + 1_000_001);
    }

    @Test
    void aTransactionThatBeganFirstAndCommitsLastIsNotMissed() throws Exception {
        try (Connection slow = node.stores().connect();
                Statement statement = slow.createStatement()) {
            slow.setAutoCommit(false);
            statement.execute(
                    "INSERT INTO events (type, repository_id, details) VALUES ('job_dead', 0, '{\"job_id\": 9}')");
            Repo.create(node);
            long seen = position(api.get("/events?after=" + start).body("type", contains("repository_created")));

            slow.commit();

            api.get("/events?after=" + seen).body("job_id", contains(9));
        }
    }

    @Test
    void aLimitedTokenSeesOnlyItsRepositoriesAndMovesPastTheRest() {
        Repo own = Repo.create(node);
        Repo other = Repo.create(node);
        own.pushCommits("main", 1);
        other.pushCommits("main", 1);
        Api limited =
                api.as(api.post("/tokens", Map.of("name", "own", "scope", "read", "repository_ids", List.of(own.id())))
                        .extract()
                        .path("token"));

        assertThat(limited.list("/events?limit=1")).map(EventsIT::eventId).containsExactly(start + 1, start + 3);
        assertThat(position(limited.get("/events?after=" + (start + 3)).body("$", empty())))
                .isEqualTo(start + 4);
        limited.get("/events?repository_id=" + other.id()).body("$", empty());
        assertThat(api.list("/events?repository_id=" + other.id()))
                .map(EventsIT::eventId)
                .containsExactly(start + 2, start + 4);
    }

    @Test
    @Tag("slow")
    void aBacklogIsNumberedWholeAndLargeEventsComeInShortPages() {
        node.stores().sql("""
                INSERT INTO events (type, repository_id, details)
                SELECT 'pins_kept', CASE WHEN n > 6000 THEN -1 ELSE 0 END,
                       jsonb_build_object('shas', array_fill('a'::text, ARRAY[CASE WHEN n > 6000 THEN 1000 ELSE 1 END]))
                FROM generate_series(1, 6030) AS n ORDER BY n""");

        api.get("/events?after=" + (start + 6000)).body("$", hasSize(20));
        assertThat(api.list("/events?repository_id=-1")).hasSize(30);
        ageAll();
    }

    @Test
    void aCursorOutsideTheFeedIsAnErrorThatSaysWhatToDo() {
        Repo.create(node);
        long dropped = ageAll();
        Repo.create(node);

        for (long outside : List.of(0L, dropped - 1, dropped + 2)) {
            problem(api.get("/events?after=" + outside), 409, "invalid_state")
                    .body("resume_after", equalTo((int) dropped + 1))
                    .body("detail", containsString("afresh"));
        }
        api.get("/events?after=" + dropped).body("$", hasSize(1));
        api.get("/events").body("$", hasSize(1));
        invalid(api.get("/events?after=-1"), "after");
        invalid(api.get("/events?after=x"), "after");
    }

    /** Waits until the background has numbered and dropped every event, and gives the last ID. */
    private long ageAll() {
        node.stores().sql("UPDATE events SET at = at - interval '31 days'");
        await().until(() -> node.stores().value(Long.class, "SELECT count(*) FROM events") == 0);
        return position(api.get("/events"));
    }

    private static long position(ValidatableResponse response) {
        return Long.parseLong(response.statusCode(200).extract().header("Holdfast-Next-After"));
    }

    private static long id(ValidatableResponse created) {
        return created.statusCode(201).extract().jsonPath().getLong("id");
    }

    private static long eventId(Map<String, Object> event) {
        return ((Number) event.get("id")).longValue();
    }
}
