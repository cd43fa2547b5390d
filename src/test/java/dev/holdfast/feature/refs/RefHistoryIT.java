package dev.holdfast.feature.refs;

import static dev.holdfast.harness.Api.invalid;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.everyItem;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** The kinds of past changes, and the search for a revision in all repositories. */
class RefHistoryIT {
    private static final String NONE = "0".repeat(40);

    private final Node node = Node.shared();
    private final Api api = node.api();
    private final Repo repo = Repo.create(node);

    @Test
    void aChangeHasItsKindUnlessItsCommitsCannotTell() {
        List<String> shas = repo.pushCommits("main", 3);
        String unrelated = repo.pushCommits("topic", 1).get(0);
        move("refs/heads/topic", unrelated, shas.get(0));
        move("refs/heads/topic", shas.get(0), shas.get(1));
        move("refs/heads/topic", shas.get(1), unrelated);
        move("refs/heads/topic", unrelated, NONE);
        move("refs/tags/v1", NONE, shas.get(0));
        move("refs/tags/v1", shas.get(0), shas.get(1));

        assertThat(kinds())
                .containsExactly("force", "create", "delete", "force", "update", "force", "create", "create");
        repo.get("/ref-changes").body("kind", everyItem(nullValue()));

        repo.prune(0);
        assertThat(kinds()).containsExactly("force", "create", "delete", null, "update", "force", "create", "create");
    }

    @Test
    void aRevisionIsFoundAsARefAPinOrARecentValueInTheRepositoriesThatTheTokenSees() {
        String name = "v" + UUID.randomUUID();
        List<String> shas = repo.pushCommits(name, 3);
        move("refs/tags/" + name, NONE, shas.get(2));
        repo.pin("review", shas.get(0)).statusCode(200);
        int fork = repo.post("/forks", Map.of("relative_path", name))
                .statusCode(201)
                .extract()
                .path("id");
        int own = (int) repo.id();

        assertThat(api.list("/revisions?limit=1&rev={}", " " + name))
                .extracting(match -> match.get("repository_id"))
                .containsExactly(own, fork);
        Map<String, ?> request = Map.of("name", "reader", "scope", "read", "repository_ids", List.of(own));
        Api limited = api.as(api.post("/tokens", request).extract().path("token"));
        limited.get("/revisions?rev={}", name)
                .body("repository_id", contains(own), "[0].refs", contains("refs/heads/" + name, "refs/tags/" + name));
        limited.get("/revisions?rev={}", shas.get(0).substring(0, 7).toUpperCase(Locale.ROOT))
                .body("[0].pins", contains(shas.get(0)), "[0].logged", empty());
        limited.get("/revisions?rev={}", shas.get(2)).body("[0].pins", empty(), "[0].logged", contains(shas.get(2)));
        for (String unknown : List.of(shas.get(1), shas.get(0).substring(0, 6), "%", "'")) {
            limited.get("/revisions?rev={}", unknown).statusCode(200).body("size()", equalTo(0));
        }
        invalid(api.get("/revisions"), "rev");
    }

    private List<Object> kinds() {
        return api.list(repo.path("/ref-changes?kinds=true&limit=5")).stream()
                .map(change -> change.get("kind"))
                .toList();
    }

    private void move(String name, String from, String to) {
        repo.post("/ref-transactions", Map.of("updates", List.of(Map.of("name", name, "old_sha", from, "new_sha", to))))
                .statusCode(200);
    }
}
