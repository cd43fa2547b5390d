package dev.holdfast.release;

import dev.holdfast.harness.Node;
import dev.holdfast.harness.Repo;
import java.util.List;
import java.util.Map;

/** A note on a diff whose branch is gone, so that only the note keeps {@code base} and {@code head}. */
record StoredNote(long id, Repo repo, String base, String head) {
    static final String DISCUSSION = "discussion-1";

    static StoredNote on(Node node) {
        Repo repo = Repo.create(node);
        repo.pushCommits("main", 1);
        List<String> shas = repo.pushCommits("topic", 2);
        StoredNote draft = new StoredNote(0, repo, shas.get(0), shas.get(1));
        long id = draft.addToDiscussion("Off by one? \u00bfSeguro?");
        repo.deleteBranch("topic");
        return new StoredNote(id, repo, draft.base, draft.head);
    }

    /** Gives the new note's ID. */
    long addToDiscussion(String text) {
        Map<String, Object> note = Map.of(
                "noteable",
                Map.of("type", "merge_request", "id", "42"),
                "project_id",
                7,
                "discussion_id",
                DISCUSSION,
                "author",
                "reviewer",
                "body",
                text,
                "position",
                Map.of("repository_id", repo.id(), "base_sha", base, "head_sha", head));
        return repo.node()
                .api()
                .post("/notes", note)
                .statusCode(201)
                .extract()
                .jsonPath()
                .getLong("id");
    }
}
