package dev.holdfast.feature.notes;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.holdfast.feature.keeparound.KeepAroundResult;
import dev.holdfast.platform.db.Sql;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A note as the API shows it. Exactly one of the three sharding keys is set.
 *
 * @param pins what became of its position's commits, in the answer that creates it
 */
public record Note(
        long id,
        Noteable noteable,
        @Nullable Long projectId,
        @Nullable Long namespaceId,
        @Nullable Long organizationId,
        String author,
        String body,
        String discussionId,
        @Nullable Position position,
        @Nullable String externalId,
        Instant createdAt,
        Instant updatedAt,
        @Nullable Instant resolvedAt,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable List<KeepAroundResult> pins) {
    Note with(List<KeepAroundResult> results) {
        return new Note(
                id,
                noteable,
                projectId,
                namespaceId,
                organizationId,
                author,
                body,
                discussionId,
                position,
                externalId,
                createdAt,
                updatedAt,
                resolvedAt,
                results);
    }

    /** What {@link #from} reads. */
    static final String COLUMNS = """
            id, noteable_type, noteable_id, project_id, namespace_id, organization_id, author, body, discussion_id,
            repository_id, base_sha, start_sha, head_sha, path, line, old_path, old_line, external_id, created_at,
            updated_at, resolved_at
            """;

    static Note from(Row row) {
        return new Note(
                row.getLong("id"),
                NotesTable.noteable(row),
                row.getLong("project_id"),
                row.getLong("namespace_id"),
                row.getLong("organization_id"),
                row.getString("author"),
                row.getString("body"),
                row.getString("discussion_id"),
                Position.from(row),
                row.getString("external_id"),
                row.getOffsetDateTime("created_at").toInstant(),
                row.getOffsetDateTime("updated_at").toInstant(),
                Sql.instant(row, "resolved_at"),
                null);
    }
}
