package dev.holdfast.feature.notes;

import dev.holdfast.harness.Api;
import dev.holdfast.harness.Repo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Request bodies for the tests. A note is a map, so that a test can change any field of it. */
public final class Examples {
    private Examples() {}

    /** A valid note on a merge request, with the given fields and values laid over it. */
    public static Map<String, Object> note(String noteableId, Object... fields) {
        return with(
                Map.of(
                        "noteable",
                        Map.of("type", "merge_request", "id", noteableId),
                        "project_id",
                        7,
                        "author",
                        "ada",
                        "body",
                        "Looks good."),
                fields);
    }

    public static Map<String, Object> position(Repo repo, String head, Object... fields) {
        return with(Map.of("repository_id", repo.id(), "head_sha", head, "path", "a.txt", "line", 3), fields);
    }

    public static Api limitedTo(Repo repo) {
        Api admin = repo.node().api();
        return admin.as(
                admin.post("/tokens", Map.of("name", "limited", "scope", "write", "repository_ids", List.of(repo.id())))
                        .extract()
                        .path("token"));
    }

    public static List<Map<String, Object>> notesOn(Api api, String noteableId) {
        return api.list("/notes?noteable_type=merge_request&noteable_id={}", noteableId);
    }

    private static Map<String, Object> with(Map<String, Object> base, Object... fields) {
        Map<String, Object> map = new HashMap<>(base);
        for (int i = 0; i < fields.length; i += 2) {
            map.put((String) fields[i], fields[i + 1]);
        }
        return map;
    }
}
