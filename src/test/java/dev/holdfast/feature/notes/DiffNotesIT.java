package dev.holdfast.feature.notes;

import static dev.holdfast.feature.notes.Examples.limitedTo;
import static dev.holdfast.feature.notes.Examples.note;
import static dev.holdfast.feature.notes.Examples.notesOn;
import static dev.holdfast.feature.notes.Examples.position;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static dev.holdfast.harness.Faults.during;
import static org.assertj.core.api.Assertions.assertThat;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.containsInAnyOrder;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.notNullValue;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Faults;
import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import io.restassured.response.ValidatableResponse;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Notes with a position, and their pins. */
class DiffNotesIT {
    private final Node node = Node.shared();
    private final Api api = node.api();
    private final String on = UUID.randomUUID().toString();
    private final Repo repo = Repo.create(node);
    private final List<String> shas = repo.pushCommits("main", 2);
    private final String base = shas.get(0);
    private final String head = shas.get(1);

    @Test
    void aNoteKeepsItsCommitsUntilItIsDeleted() {
        int first = post(api, position(repo, head, "base_sha", base, "start_sha", base, "path", "odd\tname\n.txt"))
                .statusCode(201)
                .body("position.path", equalTo("odd\tname\n.txt"))
                .body("pins.sha", contains(base, head))
                .body("pins.outcome", contains("written", "written"))
                .extract()
                .path("id");
        int second = post(api, position(repo, base, "base_sha", "0".repeat(40)))
                .body("pins.outcome", contains("already_kept"))
                .extract()
                .path("id");
        repo.get("/pins/" + base).body("owners.owner", containsInAnyOrder("note/" + first, "note/" + second));
        repo.deleteBranch("main");
        repo.prune(0);
        assertThat(repo.canFetch(head)).isTrue();

        api.delete("/notes/" + first).statusCode(204);
        repo.prune(0);

        repo.get("/pins").body("sha", contains(base));
        assertThat(repo.canFetch(head)).isFalse();
    }

    @Test
    void aBadPositionLeavesNoNoteAndNoPin() {
        invalid(post(api, position(repo, head, "start_sha", "1".repeat(40))), "position.start_sha");
        invalid(post(api, position(repo, repo.get("/commits/" + head).extract().path("tree"))), "position.head_sha");
        invalid(post(api, position(repo, head, "head_sha", null)), "position.head_sha");
        invalid(post(api, position(repo, head, "line", 0)), "position.line");
        invalid(post(api, position(repo, head, "path", null)), "position.path");
        invalid(post(api, position(repo, head, "repository_id", null)), "position.repository_id");
        problem(post(api, position(repo, head, "repository_id", 999_999_999)), 404, "repository_not_found");

        assertThat(notesOn(api, on)).isEmpty();
        repo.get("/pins").body("$", empty());
    }

    @Test
    void aStorageThatCannotBeAskedDoesNotRefuseTheNote() {
        during(Faults.movedAway(repo.directory()), () -> {
            post(api, position(repo, head))
                    .statusCode(201)
                    .body("pins.outcome", contains("pending"))
                    .body("pins.reason", contains("unavailable"))
                    .body("pins[0].job_id", notNullValue());
            api.delete("/notes/" + post(api, position(repo, base)).extract().path("id"))
                    .statusCode(204);
        });

        repo.awaitPin(head, "kept");
        repo.get("/pins").body("sha", contains(head));
    }

    @Test
    void aNoteOutlivesItsRepository() {
        String path = "/notes/" + post(api, position(repo, head)).extract().path("id");

        api.delete(repo.path("")).statusCode(204);

        api.patch(path, Map.of("body", "Still here")).statusCode(200).body("position.head_sha", equalTo(head));
        api.delete(path).statusCode(204);
        assertThat(notesOn(api, on)).isEmpty();
    }

    @Test
    void aLimitedTokenKnowsOnlyTheNotesInItsRepositories() {
        Repo own = Repo.create(node);
        String theirs = own.pushCommits("main", 1).get(0);
        Api limited = limitedTo(own);
        String discussion =
                post(limited, position(own, theirs)).statusCode(201).extract().path("discussion_id");
        api.post("/notes", note(on, "discussion_id", discussion)).statusCode(201);
        ValidatableResponse hidden = post(api, position(repo, head));
        String path = "/notes/" + hidden.extract().path("id");
        String hiddenDiscussion = hidden.extract().path("discussion_id");

        assertThat(notesOn(limited, on)).hasSize(1);
        problem(limited.get(path), 404, "not_found");
        problem(limited.patch(path, Map.of("body", "mine")), 404, "not_found");
        problem(limited.delete(path), 404, "not_found");
        problem(limited.post("/discussions/" + hiddenDiscussion + "/resolve"), 404, "not_found");
        problem(post(limited, position(repo, head)), 404, "repository_not_found");
        problem(post(limited, null), 403, "forbidden");

        limited.post("/discussions/" + discussion + "/resolve").statusCode(200);
        assertThat(notesOn(api, on))
                .extracting(note -> note.get("resolved_at") != null)
                .containsExactly(true, false, false);

        api.post("/discussions/" + hiddenDiscussion + "/resolve").statusCode(200);
        limited.post("/notes", note(on, "position", position(own, theirs), "discussion_id", hiddenDiscussion))
                .statusCode(201)
                .body("resolved_at", nullValue());
        limited.post("/discussions/" + hiddenDiscussion + "/unresolve").statusCode(200);
        api.get(path).body("resolved_at", notNullValue());
    }

    private ValidatableResponse post(Api as, Map<String, Object> position) {
        return as.post("/notes", note(on, "position", position));
    }
}
