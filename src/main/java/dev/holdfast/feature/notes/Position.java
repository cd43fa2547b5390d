package dev.holdfast.feature.notes;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The place in a diff that a note refers to. The diff's commits are pinned for as long as the note exists. */
public record Position(
        RepositoryId repositoryId,
        @Nullable Sha baseSha,
        @Nullable Sha startSha,
        Sha headSha,
        @Nullable String path,
        @Nullable Integer line,
        @Nullable String oldPath,
        @Nullable Integer oldLine) {
    /** The distinct commits, each with the name of the first field that has it, for error messages. */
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
}
