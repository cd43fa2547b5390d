package dev.holdfast.feature.deletion;

import static dev.holdfast.feature.deletion.Deletions.awaitNoRows;
import static dev.holdfast.feature.deletion.Deletions.delete;
import static dev.holdfast.feature.deletion.Deletions.field;
import static dev.holdfast.feature.deletion.Deletions.mode;
import static dev.holdfast.feature.deletion.Deletions.passTheDay;
import static dev.holdfast.feature.deletion.Deletions.putRule;
import static dev.holdfast.feature.deletion.Deletions.tablesWithRows;
import static dev.holdfast.feature.deletion.Deletions.undelete;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.ApiDocument;
import dev.holdfast.harness.ApiDocument.Operation;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.Response;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A deleted repository keeps its rows for a while. Nobody sees them, they harm nothing, and in the end they go. */
class DeletedRepositoryIT {
    private final Node node = Node.shared();
    private final Repo repo = Repo.create(node);

    @Test
    void noRouteFindsIt() {
        String sha = repo.pushCommits("main", 2).get(1);
        String name = field(repo, "relative_path");
        repo.pin("review", sha).statusCode(200);
        putRule(repo);
        List<Operation> routes = ApiDocument.of(node).operations().stream()
                .filter(route -> route.path().startsWith("/repositories/{id}"))
                .filter(route -> !route.path().matches(".*/(undelete|objects/\\{sha}/retained-by)"))
                .toList();

        delete(repo);

        assertThat(tablesWithRows(repo)).contains("refs", "ref_log", "pins", "pin_owners", "rules");
        assertThat(routes).hasSizeGreaterThan(30).allSatisfy(route -> {
            Response answer = call(route, sha);
            assertThat(answer.statusCode() + " " + answer.asString())
                    .as(route.toString())
                    .startsWith("404")
                    .contains("repository_not_found");
        });
        Api git = new Api(node.url() + "/git", node.token());
        for (String url : List.of("/-/" + repo.id() + ".git", "/default/" + name)) {
            for (String service : List.of("git-upload-pack", "git-receive-pack")) {
                git.get(url + "/info/refs?service=" + service).statusCode(404);
                git.request()
                        .contentType("application/x-" + service + "-request")
                        .body(new byte[] {'0', '0', '0', '0'})
                        .post(url + "/" + service)
                        .then()
                        .statusCode(404);
            }
        }
        problem(node.api().get("/repositories/lookup?relative_path={}", name), 404, "repository_not_found");
        assertThat(node.api().list("/repositories?prefix={}", name)).isEmpty();
        repo.pin("review", sha).body("results[0].outcome", equalTo("repository_missing"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"repositories", "replicas"})
    void aTwinTableHasEveryColumnOfItsOriginal(String table) {
        String columns = """
                SELECT column_name, udt_name, collation_name FROM information_schema.columns
                WHERE table_schema = current_schema() AND table_name = ?""";

        assertThat(node.stores().sql(columns, "deleted_" + table))
                .isNotEmpty()
                .containsAll(node.stores().sql(columns, table));
    }

    @Test
    @Tag("slow")
    void itsPendingPinsAreNotMeasuredAndItsOwnersStillExpire() {
        String sha = repo.pushCommits("main", 1).get(0);
        mode(repo, "paused");
        repo.pin("review", sha).statusCode(202);
        node.stores().sql("UPDATE pins SET since = now() - interval '10 years' WHERE repository_id = ?", repo.id());
        await().until(() -> node.metric("holdfast_keep_around_oldest_pending_seconds") > 3e8);

        delete(repo);
        await().until(() -> node.metric("holdfast_keep_around_oldest_pending_seconds") < 3e8);
        node.stores().sql("UPDATE pin_owners SET expires_at = now() WHERE repository_id = ?", repo.id());

        await().untilAsserted(() -> assertThat(tablesWithRows(repo)).doesNotContain("pins", "pin_owners"));
    }

    @Test
    @Tag("slow")
    void itsRowsGoAfterItsLastDirectoryHoweverManyTheyAre() {
        repo.pushCommits("main", 1);
        putRule(repo);
        Path directory = repo.directory();
        delete(repo);
        node.stores().sql("""
                WITH many AS (SELECT ?::bigint AS id, lpad(n::text, 40, '0') AS sha FROM generate_series(1, 11000) n),
                     pinned AS (INSERT INTO pins (repository_id, sha, state) SELECT id, sha, 'kept' FROM many),
                     uploaded AS (INSERT INTO uploads (repository_id, sha) SELECT id, sha FROM many LIMIT 1)
                INSERT INTO pin_owners (repository_id, sha, owner, source, promised) SELECT id, sha, 'a', 'b', true FROM many""", repo.id());

        passTheDay(repo);

        awaitNoRows(repo);
        assertThat(directory).doesNotExist();
        problem(undelete(repo), 404, "repository_not_found");
    }

    @Test
    @Tag("slow")
    void theRowsGoEvenIfAnOlderVersionDeletedIt() {
        repo.pushCommits("main", 1);

        node.stores().sql("DELETE FROM repositories WHERE id = ?", repo.id());

        awaitNoRows(repo);
    }

    @Test
    @Tag("slow")
    void anExpiredRepositoryIsDeletedAndComesBackWithoutItsExpiry() {
        String sha = repo.pushCommits("main", 1).get(0);
        Repo later = Repo.create(node);
        Api limited = Deletions.limitedAdmin(repo);
        node.stores().sql("UPDATE repositories SET expires_at = '2200-01-01T00:00:00Z' WHERE id = ?", later.id());

        node.stores().sql("UPDATE repositories SET expires_at = now() WHERE id = ?", repo.id());

        await().untilAsserted(() -> repo.get("").statusCode(404));
        assertThat(node.api().list("/events?repository_id={}", repo.id()))
                .last()
                .hasFieldOrPropertyWithValue("type", "repository_deleted");
        limited.post(repo.path("/undelete"), Map.of()).statusCode(403);
        undelete(repo).statusCode(200).body("expires_at", nullValue());
        assertThat(repo.canFetch(sha)).isTrue();
        String expiry = field(later, "expires_at");
        delete(later);
        undelete(later).statusCode(200).body("expires_at", equalTo(expiry));
    }

    /** A request that would be valid if the repository existed. */
    private Response call(Operation route, String sha) {
        String path = route.path()
                .replace("{id}", Long.toString(repo.id()))
                .replaceAll("\\{(sha|rev)}", sha)
                .replace("{path}", "file")
                .replace("{name}", "main");
        String query = switch (route.name()) {
            case "compare" -> "?base=main&head=main";
            case "getInterdiff" -> "?old_base=main&old_head=main&new_base=main&new_head=main";
            case "getBlame" -> "?path=file";
            case "search" -> "?q=text";
            case "getDiff", "listChanges" -> "?from=" + sha + "&to=" + sha;
            case "releasePins" -> "?owner=review";
            default -> "";
        };
        Object body = route.path().endsWith("/forks")
                ? Map.of("relative_path", "fork-of-nothing.git")
                : route.json()
                        .at("/requestBody/content/application~1json/example")
                        .toString();
        return node.api().request().contentType("application/json").body(body).request(route.method(), path + query);
    }
}
