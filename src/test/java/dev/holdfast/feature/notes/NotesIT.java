package dev.holdfast.feature.notes;

import static dev.holdfast.feature.notes.Examples.note;
import static dev.holdfast.feature.notes.Examples.notesOn;
import static dev.holdfast.harness.Api.invalid;
import static dev.holdfast.harness.Api.problem;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.hamcrest.Matchers.contains;
import static org.hamcrest.Matchers.empty;
import static org.hamcrest.Matchers.endsWith;
import static org.hamcrest.Matchers.equalTo;
import static org.hamcrest.Matchers.not;
import static org.hamcrest.Matchers.nullValue;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Node;
import io.restassured.response.ValidatableResponse;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Notes and discussions that have no position. */
class NotesIT {
    private static final Map<String, Integer> ALL_KEYS =
            Map.of("project_id", 1, "namespace_id", 2, "organization_id", 3);

    private final Api api = Node.shared().api();
    private final String on = UUID.randomUUID().toString();

    @Test
    void aNoteIsWrittenReadChangedAndDeleted() {
        String body = "Zwölf 🎉\r\n\t'); DROP TABLE notes; -- <b>\\u0000 \u001b";
        ValidatableResponse created =
                create(note(on, "body", body)).body("pins", empty()).body("position", nullValue());
        String path = "/notes/" + created.extract().path("id");
        created.header("Location", endsWith(path));

        api.get(path).body("body", equalTo(body)).body("author", equalTo("ada")).body("noteable.id", equalTo(on));
        api.patch(path, Map.of("body", "Second thoughts"))
                .statusCode(200)
                .body("body", equalTo("Second thoughts"))
                .body("created_at", equalTo(created.extract().path("created_at")))
                .body("updated_at", not(equalTo(created.extract().path("updated_at"))));
        api.delete(path).statusCode(204);

        problem(api.get(path), 404, "not_found");
        problem(api.patch(path, Map.of("body", "again")), 404, "not_found");
        problem(api.delete(path), 404, "not_found");
    }

    @Test
    void aPageOfLargeNotesEndsEarlyAndTheNextGoesOn() {
        for (int i = 0; i < 6; i++) {
            create(note(on, "body", "x".repeat(1 << 20)));
        }
        String list = "/notes?noteable_type=merge_request&noteable_id=" + on;
        api.get(list).body("size()", equalTo(4));
        assertThat(api.list(list)).hasSize(6);
    }

    @Test
    void theNoteablesTypePicksTheOneShardingKeyOnEveryWrite() {
        Map.of(
                        "project_id",
                                List.of(
                                        "merge_request",
                                        "pull_request",
                                        "issue",
                                        "commit",
                                        "project_snippet",
                                        "wiki_page"),
                        "namespace_id", List.of("epic", "group_issue", "group_wiki_page"),
                        "organization_id", List.of("personal_snippet"))
                .forEach((key, types) -> types.forEach(type -> {
                    Map<String, Object> note = note(on, "noteable", Map.of("type", type, "id", on));
                    note.putAll(ALL_KEYS);
                    ValidatableResponse created = create(note);
                    assertThat(keys(created)).isEqualTo(Map.of(key, ALL_KEYS.get(key)));

                    Map<String, Integer> moved = Map.of("project_id", 4, "namespace_id", 5, "organization_id", 6);
                    assertThat(keys(api.patch("/notes/" + created.extract().path("id"), moved)))
                            .isEqualTo(Map.of(key, moved.get(key)));

                    note.remove(key);
                    invalid(api.post("/notes", note), key);
                }));
    }

    @Test
    void theDatabaseRefusesNoKeyAndTwoKeys() {
        int id = create(note(on)).extract().path("id");

        for (String change : List.of("namespace_id = 2", "project_id = NULL")) {
            assertThatThrownBy(() -> Node.shared().stores().sql("UPDATE notes SET " + change + " WHERE id = ?", id))
                    .hasStackTraceContaining("notes_one_sharding_key");
        }
    }

    @Test
    void aNoteablesIdMayBeANumberOrAShaInEitherCase() {
        String sha = "abcdef01" + on.replace("-", "");
        create(note(on, "noteable", Map.of("type", "issue", "id", 9_000_000_000L)))
                .body("noteable.id", equalTo("9000000000"));
        create(note(on, "noteable", Map.of("type", "commit", "id", sha.toUpperCase(Locale.ROOT))));
        create(note(on, "noteable", Map.of("type", "commit", "id", sha), "project_id", 8));

        api.get("/notes?noteable_type=commit&noteable_id=" + sha).body("noteable.id", contains(sha, sha));
        api.get("/notes?noteable_type=COMMIT&project_id=8&noteable_id=" + sha.toUpperCase(Locale.ROOT))
                .body("project_id", contains(8));
    }

    @Test
    void notesAreListedInOrderAPageAtATime() {
        List<String> bodies = List.of("one", "two", "three", "four", "five");
        bodies.forEach(body -> create(note(on, "body", body)));
        create(note(on, "noteable", Map.of("type", "issue", "id", on)));

        assertThat(api.list("/notes?noteable_type=merge_request&limit=2&noteable_id=" + on))
                .extracting(note -> note.get("body"))
                .isEqualTo(bodies);
    }

    @Test
    void aDiscussionIsResolvedAndOpenedAsAWhole() {
        String discussion = create(note(on)).extract().path("discussion_id");
        create(note(on, "discussion_id", discussion));
        create(note(on)).body("discussion_id", not(equalTo(discussion)));

        String at = api.post("/discussions/" + discussion + "/resolve")
                .statusCode(200)
                .extract()
                .path("resolved_at");
        api.post("/discussions/" + discussion + "/resolve").body("resolved_at", equalTo(at));
        create(note(on, "discussion_id", discussion));
        assertThat(at).isNotNull();
        assertThat(notesOn(api, on)).extracting(note -> note.get("resolved_at")).containsExactly(at, at, null, at);

        api.post("/discussions/" + discussion + "/unresolve").statusCode(200).body("resolved", equalTo(false));
        api.get("/notes?discussion_id=" + discussion)
                .body("resolved_at", contains(nullValue(), nullValue(), nullValue()));
        problem(api.post("/discussions/none/resolve"), 404, "not_found");
    }

    @Test
    void theCallersOwnDiscussionIdMayBeUsedOnSeveralNoteables() {
        String id = "thread/ü " + on;
        String path = "/discussions/thread%2F%C3%BC%20" + on;
        create(note(on, "discussion_id", id));
        invalid(api.post(path + "/resolve", Map.of("noteable_id", on)), "noteable_id");
        api.post(path + "/resolve", Map.of()).statusCode(200);

        create(note("other " + on, "discussion_id", id)).body("resolved_at", nullValue());

        api.post(path + "/resolve").statusCode(200);
        assertThat(api.list("/notes?discussion_id={}", id))
                .hasSize(2)
                .allMatch(note -> note.get("resolved_at") != null);
    }

    @Test
    void badInputNamesItsFieldAndChangesNothing() {
        refused("noteable", null, "noteable");
        refused("noteable", Map.of("type", "poem", "id", on), "noteable.type");
        refused("noteable", Map.of("type", "issue"), "noteable.id");
        refused("noteable", Map.of("type", "issue", "id", 1.5), "noteable.id");
        refused("noteable", Map.of("type", "issue", "id", List.of()), "noteable.id");
        refused("project_id", -1, "project_id");
        refused("project_id", "7", "project_id");
        refused("author", null, "author");
        refused("author", "a\nb", "author");
        refused("body", "", "body");
        refused("body", "a\0b", "body");
        refused("body", "é".repeat(524_289), "body");
        refused("discussion_id", "", "discussion_id");
        refused("created_at", "2020-01-01T00:00:00Z", "created_at");
        invalid(
                api.post(
                        "/notes",
                        "{\"noteable\": {\"type\": \"issue\", \"id\": 1}, \"project_id\": 1, \"author\": \"a\", \"body\": \"\\ud800\"}"),
                "body");
        invalid(api.get("/notes?noteable_id=1"), "noteable_type");
        invalid(api.get("/notes?noteable_type=poem"), "noteable_type");
        invalid(api.patch("/notes/1", Map.of("body", "\0")), "body");
        invalid(api.patch("/notes/1", Map.of("author", "eve")), "author");

        assertThat(notesOn(api, on)).isEmpty();
    }

    private ValidatableResponse create(Map<String, Object> note) {
        return api.post("/notes", note).statusCode(201);
    }

    private void refused(String key, Object value, String field) {
        invalid(api.post("/notes", note(on, key, value)), field);
    }

    private static Map<String, Object> keys(ValidatableResponse response) {
        Map<String, Object> keys = new HashMap<>(response.extract().jsonPath().getMap("$"));
        keys.keySet().retainAll(ALL_KEYS.keySet());
        keys.values().removeIf(Objects::isNull);
        return keys;
    }
}
