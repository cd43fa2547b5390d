package dev.holdfast.feature.notes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.Input;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import io.vertx.sqlclient.Row;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The {@code notes} table. A method that takes a caller touches only the notes which that caller may see. */
public final class NotesTable {
    /** A page ends as soon as its notes' bodies have this many bytes. */
    private static final int PAGE_BYTES = 4 << 20;

    private static final String VISIBLE = "($1::bigint[] IS NULL OR repository_id = ANY($1))";

    /** The columns that {@link #note} reads. */
    private static final String COLUMNS = """
            id, noteable_type, noteable_id, project_id, namespace_id, organization_id, author, body, discussion_id,
            repository_id, base_sha, start_sha, head_sha, path, line, old_path, old_line, external_id, created_at,
            updated_at, resolved_at
            """;

    /** Which notes to list. A null field matches every note. */
    record Filter(
            @Nullable NoteableType type,
            @Nullable String noteableId,
            @Nullable String discussionId,
            @Nullable Long projectId) {}

    private NotesTable() {}

    /** Inserts the drafts in order, and returns the new notes. A draft whose external ID is taken is skipped. */
    public static Uni<List<Note>> insert(Sql transaction, List<NoteDraft> drafts) {
        String insert = """
                INSERT INTO notes (noteable_type, noteable_id, project_id, namespace_id, organization_id, author, body, discussion_id,
                                   repository_id, base_sha, start_sha, head_sha, path, line, old_path, old_line,
                                   external_id, resolved_at, created_at, updated_at)
                SELECT noteable_type, noteable_id, project_id, namespace_id, organization_id, author, body, discussion_id,
                       repository_id, base_sha, start_sha, head_sha, path, line, old_path, old_line,
                       external_id, resolved_at, coalesce(created_at, now()), coalesce(updated_at, created_at, now())
                FROM jsonb_populate_recordset(NULL::notes, $1) WITH ORDINALITY ORDER BY ordinality
                ON CONFLICT DO NOTHING RETURNING\s""" + COLUMNS;
        JsonArray rows = new JsonArray(drafts.stream().map(NotesTable::columns).toList());
        return transaction.list(insert, NotesTable::note, rows);
    }

    /** When the draft's discussion was resolved, going by the first of its notes that the caller sees. */
    static Uni<Optional<Instant>> resolvedAt(Sql sql, Caller caller, NoteDraft draft) {
        String query = """
                SELECT resolved_at FROM notes
                WHERE %s AND discussion_id = $2 AND noteable_type = $3 AND noteable_id = $4
                ORDER BY id LIMIT 1""".formatted(VISIBLE);
        String type = draft.noteable().type().label();
        String noteableId = draft.noteable().id();
        return sql.first(query, row -> row, caller.visibleIds(), draft.discussionId(), type, noteableId)
                .map(first -> first.flatMap(row -> Optional.ofNullable(Sql.instant(row, "resolved_at"))));
    }

    static Uni<Optional<Note>> get(Sql sql, Caller caller, long id) {
        String query = "SELECT " + COLUMNS + "FROM notes WHERE " + VISIBLE + " AND id = $2";
        return sql.first(query, NotesTable::note, caller.visibleIds(), id);
    }

    /** Whether {@link #list} may have stopped at {@link #PAGE_BYTES}, so that more notes may follow. */
    static boolean reachedPageBytes(List<Note> notes) {
        LongStream sizes = notes.stream().mapToLong(note -> note.body().getBytes(UTF_8).length);
        return sizes.sum() >= PAGE_BYTES;
    }

    static Uni<List<Note>> list(Sql sql, Caller caller, Filter filter, long afterId, int limit) {
        NoteableType type = filter.type();
        return sql.list(
                "SELECT " + COLUMNS + """
                FROM (
                  SELECT *, sum(octet_length(body)) OVER (ORDER BY id) - octet_length(body) AS bytes_before FROM notes
                  WHERE %s AND ($2::text IS NULL OR noteable_type = $2) AND ($3::text IS NULL OR noteable_id = $3)
                    AND ($4::text IS NULL OR discussion_id = $4) AND ($5::bigint IS NULL OR project_id = $5) AND id > $6
                  ORDER BY id LIMIT $7) page
                WHERE bytes_before < %d ORDER BY id""".formatted(VISIBLE, PAGE_BYTES),
                NotesTable::note,
                caller.visibleIds(),
                type == null ? null : type.label(),
                filter.noteableId(),
                filter.discussionId(),
                filter.projectId(),
                afterId,
                limit);
    }

    /** Sets the body and the sharding key. A null leaves that column as it is. */
    static Uni<Optional<Note>> update(Sql sql, Note note, @Nullable String body, @Nullable Long key) {
        String update =
                "UPDATE notes SET body = coalesce($2, body), %1$s = coalesce($3, %1$s), updated_at = now() WHERE id = $1 RETURNING %2$s";
        String keyName = note.noteable().type().keyName();
        return sql.first(update.formatted(keyName, COLUMNS), NotesTable::note, note.id(), body, key);
    }

    static Uni<Void> delete(Sql transaction, long id) {
        return transaction.execute("DELETE FROM notes WHERE id = $1", id);
    }

    /**
     * Resolves or reopens a discussion, or returns empty if it does not exist. A note that is resolved already keeps its time. The rows are
     * locked in the order of their IDs to avoid deadlock.
     */
    static Uni<Optional<Resolution>> resolve(Sql sql, Caller caller, String discussionId, boolean resolved) {
        String update = """
                WITH changed AS (
                  UPDATE notes SET resolved_at = CASE WHEN $3 THEN coalesce(resolved_at, now()) END
                  WHERE id = ANY(ARRAY(SELECT id FROM notes WHERE %s AND discussion_id = $2 ORDER BY id FOR UPDATE))
                  RETURNING resolved_at)
                SELECT max(resolved_at) AS resolved_at FROM changed HAVING count(*) > 0""".formatted(VISIBLE);
        Function<Row, Resolution> read = row -> new Resolution(discussionId, resolved, Sql.instant(row, "resolved_at"));
        return sql.first(update, read, caller.visibleIds(), discussionId, resolved);
    }

    private static Note note(Row row) {
        NoteableType type = Input.constant("noteable_type", row.getString("noteable_type"), NoteableType.class);
        return new Note(
                row.getLong("id"),
                new Noteable(type, row.getString("noteable_id")),
                row.getLong("project_id"),
                row.getLong("namespace_id"),
                row.getLong("organization_id"),
                row.getString("author"),
                row.getString("body"),
                row.getString("discussion_id"),
                row.getLong("repository_id") == null ? null : position(row),
                row.getString("external_id"),
                row.getOffsetDateTime("created_at").toInstant(),
                row.getOffsetDateTime("updated_at").toInstant(),
                Sql.instant(row, "resolved_at"),
                null);
    }

    private static Position position(Row row) {
        return new Position(
                new RepositoryId(row.getLong("repository_id")),
                Sha.ofNullable(row.getString("base_sha")),
                Sha.ofNullable(row.getString("start_sha")),
                new Sha(row.getString("head_sha")),
                row.getString("path"),
                row.getInteger("line"),
                row.getString("old_path"),
                row.getInteger("old_line"));
    }

    private static JsonObject columns(NoteDraft draft) {
        JsonObject columns = new JsonObject()
                .put("noteable_type", draft.noteable().type().label())
                .put("noteable_id", draft.noteable().id())
                .put(draft.noteable().type().keyName(), draft.shardingKey())
                .put("author", draft.author())
                .put("body", draft.body())
                .put("discussion_id", draft.discussionId())
                .put("external_id", draft.history().externalId())
                .put("created_at", Objects.toString(draft.history().createdAt(), null))
                .put("updated_at", Objects.toString(draft.history().updatedAt(), null))
                .put("resolved_at", Objects.toString(draft.history().resolvedAt(), null));
        Position position = draft.position();
        return position == null
                ? columns
                : columns.put("repository_id", position.repositoryId().value())
                        .put("base_sha", Objects.toString(position.baseSha(), null))
                        .put("start_sha", Objects.toString(position.startSha(), null))
                        .put("head_sha", position.headSha().hex())
                        .put("path", position.path())
                        .put("line", position.line())
                        .put("old_path", position.oldPath())
                        .put("old_line", position.oldLine());
    }
}
