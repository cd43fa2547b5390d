package dev.holdfast.feature.deletion;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import dev.holdfast.harness.Stores;
import io.restassured.response.ValidatableResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** What the tests of deleting ask and expect again and again. */
public final class Deletions {
    private Deletions() {}

    public static void delete(Repo repo) {
        repo.node().api().delete(repo.path("")).statusCode(204);
    }

    static ValidatableResponse undelete(Repo repo) {
        return repo.node().api().post(repo.path("/undelete"));
    }

    /** Gives the purge's job. */
    public static long purge(Repo repo) {
        return id(repo.node().api().delete(repo.path("?purge=true")).statusCode(202));
    }

    public static long id(ValidatableResponse answer) {
        return answer.extract().jsonPath().getLong("id");
    }

    static String field(Repo repo, String name) {
        return repo.get("").statusCode(200).extract().path(name);
    }

    static void mode(Repo repo, String mode) {
        repo.patch(Map.of("keep_around_mode", mode)).statusCode(200);
    }

    static void putRule(Repo repo) {
        repo.node()
                .api()
                .request()
                .body("[{\"pattern\": \"refs/heads/main\", \"deny\": [\"force\"]}]")
                .put(repo.path("/rules"))
                .then()
                .statusCode(200);
    }

    /** Pauses keep-around in the repository, and leaves it with a pin that waits for a commit of the fork. */
    static void pinFromFork(Repo repo, Repo fork, String sha) {
        mode(repo, "paused");
        Map<String, ?> request = Map.of(
                "repositories",
                List.of(Map.of("id", repo.id())),
                "shas",
                List.of(sha),
                "from_repository_id",
                fork.id());
        repo.node().api().post("/keep-around", request).statusCode(202);
    }

    static long note(Repo repo, String sha) {
        Map<String, ?> note = Map.of(
                "noteable",
                Map.of("type", "commit", "id", sha),
                "project_id",
                1,
                "author",
                "reviewer",
                "body",
                "Why?",
                "position",
                Map.of("repository_id", repo.id(), "head_sha", sha));
        return id(repo.node().api().post("/notes", note).statusCode(201));
    }

    static ValidatableResponse offer(Node node, String replicaPath) {
        String name = UUID.randomUUID() + ".git";
        Map<String, ?> request = Map.of(
                "node", node.name(), "replica_path", replicaPath, "relative_path", name, "replication_factor", 1);
        return node.api().post("/repositories/adopt", request);
    }

    static Repo adopt(Node node, String replicaPath) {
        return new Repo(node, id(offer(node, replicaPath).statusCode(201)));
    }

    /** Leaves what a repair would: a copy of the directory that is set aside. */
    public static Path copyBeside(Path directory, String suffix) throws IOException {
        Path copy = directory.resolveSibling(directory.getFileName() + ".damaged-" + suffix);
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.toList()) {
                Files.copy(file, copy.resolve(directory.relativize(file).toString()));
            }
        }
        return copy;
    }

    /** Waits until a statement that is like the pattern waits for a lock. */
    public static void awaitBlocked(Node node, String statement) {
        await().until(() -> node.stores().lockWaits(statement) > 0);
    }

    /** Changes how long the delete can be undone, and not when the files go. */
    static void undoableFor(Repo repo, String interval) {
        String statement = "UPDATE deleted_repositories SET remove_at = now() + ?::interval WHERE id = ?";
        repo.node().stores().sql(statement, interval, repo.id());
    }

    /** Stands in for the day after a delete. */
    public static void passTheDay(Repo repo) {
        repo.node().stores().sql("""
                UPDATE tombstones SET remove_at = now() WHERE repository_id = %1$d;
                UPDATE jobs SET run_at = now() WHERE repository_id = %1$d AND state = 'pending'""".formatted(repo.id()));
    }

    /** The tables that have a row of the repository, other than those whose rows outlive it. */
    static List<String> tablesWithRows(Repo repo) {
        Stores stores = repo.node().stores();
        String checks = stores.value(String.class, """
                SELECT string_agg(format('SELECT %L AS name WHERE EXISTS (SELECT FROM %I WHERE %I = given.id)',
                                         table_name, table_name, column_name), ' UNION ')
                FROM information_schema.columns
                WHERE table_schema = current_schema() AND table_name NOT IN ('jobs', 'events', 'notes')
                  AND (column_name = 'repository_id' OR (column_name = 'id' AND table_name LIKE '%repositories'))""");
        return stores
                .sql("SELECT name FROM (SELECT ?::bigint AS id) given, LATERAL (" + checks + ") found", repo.id())
                .stream()
                .map(row -> (String) row.get("name"))
                .toList();
    }

    public static void awaitNoRows(Repo repo) {
        await().untilAsserted(() -> assertThat(tablesWithRows(repo)).isEmpty());
    }

    static Api limitedAdmin(Repo to) {
        Api api = to.node().api();
        Map<String, ?> token = Map.of("name", "owner", "scope", "admin", "repository_ids", List.of(to.id()));
        return api.as(api.post("/tokens", token).statusCode(201).extract().path("token"));
    }
}
