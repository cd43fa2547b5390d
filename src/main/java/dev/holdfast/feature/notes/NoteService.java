package dev.holdfast.feature.notes;

import dev.holdfast.feature.keeparound.KeepAroundService;
import dev.holdfast.feature.keeparound.StoredIntents;
import dev.holdfast.platform.access.Caller;
import dev.holdfast.platform.db.Database;
import dev.holdfast.platform.db.Sql;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** The life of one note or discussion. A note and the ownership of its pins always change in one transaction. */
@Singleton
class NoteService {
    private final Database database;
    private final NotesTable rows;
    private final NotePins pins;

    NoteService(Database database, NotesTable rows, NotePins pins) {
        this.database = database;
        this.rows = rows;
        this.pins = pins;
    }

    private record Stored(Note note, List<StoredIntents> promises) {}

    Uni<Note> create(Caller caller, NoteDraft draft) {
        long deadline = KeepAroundService.deadline();
        return pins.requireCommits(draft.position())
                .chain(() -> database.transaction(transaction -> store(transaction, caller, draft)))
                .chain(stored -> pins.fulfil(stored.promises(), deadline).map(stored.note()::with));
    }

    Uni<Note> get(Caller caller, long id) {
        return rows.get(database, caller, id).map(found -> found.orElseThrow(() -> notFound(id)));
    }

    Uni<List<Note>> list(Caller caller, NotesTable.Filter filter, long afterId, int limit) {
        return rows.list(database, caller, filter, afterId, limit);
    }

    Uni<Note> update(Caller caller, long id, NoteChange change) {
        String body = change.body() == null ? null : NewNote.checkBody(change.body());
        return get(caller, id)
                .chain(note -> rows.update(
                        database,
                        note,
                        body,
                        note.noteable()
                                .type()
                                .pickKey(change.projectId(), change.namespaceId(), change.organizationId())))
                .map(found -> found.orElseThrow(() -> notFound(id)));
    }

    Uni<Void> delete(Caller caller, long id) {
        return get(caller, id)
                .chain(note -> database.transaction(
                        transaction -> pins.disown(transaction, note).call(() -> rows.delete(transaction, id))))
                .chain(pins::removeRefs);
    }

    /** Gives the time at which the last of its notes was resolved, or none if they are now unresolved. */
    Uni<Optional<Instant>> resolve(Caller caller, String discussionId, boolean resolved) {
        return rows.resolve(database, caller, discussionId, resolved)
                .map(found -> found.orElseThrow(
                        () -> ErrorCode.NOT_FOUND.because("There is no discussion \"" + discussionId + "\".")))
                .map(discussion -> Optional.ofNullable(discussion.at()));
    }

    /** A reply leaves its discussion as resolved as it was. */
    private Uni<Stored> store(Sql transaction, Caller caller, NoteDraft draft) {
        return rows.resolvedAt(transaction, caller, draft)
                .map(time -> draft.with(NoteDraft.History.resolvedAt(time.orElse(null))))
                .chain(joined -> rows.insert(transaction, List.of(joined)))
                .chain(notes -> pins.promise(transaction, notes).map(promises -> new Stored(notes.get(0), promises)));
    }

    private static Problem notFound(long id) {
        return ErrorCode.NOT_FOUND.because("There is no note " + id + ".");
    }
}
