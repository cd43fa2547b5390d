package dev.holdfast.feature.notes;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import io.vertx.sqlclient.Row;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where in a diff a note is. Its commits are pinned for as long as the note exists. */
public record Position(
        long repositoryId,
        @Nullable Sha baseSha,
        @Nullable Sha startSha,
        Sha headSha,
        @Nullable String path,
        @Nullable Integer line,
        @Nullable String oldPath,
        @Nullable Integer oldLine) {
    public RepositoryId repository() {
        return new RepositoryId(repositoryId);
    }

    /** Each commit once, with the first field that names it. */
    Map<Sha, String> commits() {
        Map<Sha, String> commits = new LinkedHashMap<>();
        if (baseSha != null) {
            commits.put(baseSha, "position.base_sha");
        }
        if (startSha != null) {
            commits.putIfAbsent(startSha, "position.start_sha");
        }
        commits.putIfAbsent(headSha, "position.head_sha");
        return commits;
    }

    static @Nullable Position from(Row row) {
        Long repositoryId = row.getLong("repository_id");
        return repositoryId == null
                ? null
                : new Position(
                        repositoryId,
                        Sha.ofNullable(row.getString("base_sha")),
                        Sha.ofNullable(row.getString("start_sha")),
                        new Sha(row.getString("head_sha")),
                        row.getString("path"),
                        row.getInteger("line"),
                        row.getString("old_path"),
                        row.getInteger("old_line"));
    }
}
