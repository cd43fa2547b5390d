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
import java.util.List;

/** Creates, reads, changes and deletes notes. A note and the ownership of its pins always change in one transaction. */
@Singleton
class NoteService {
    private final Database database;
    private final NotePins pins;

    NoteService(Database database, NotePins pins) {
        this.database = database;
        this.pins = pins;
    }

    private record Stored(Note note, List<StoredIntents> intents) {}

    Uni<Note> create(Caller caller, NoteDraft draft) {
        long deadline = KeepAroundService.deadline();
        return pins.requireCommits(draft.position())
                .chain(() -> database.transaction(transaction -> store(transaction, caller, draft)))
                .chain(stored -> pins.writeRefs(stored.intents(), deadline).map(stored.note()::withPins));
    }

    Uni<Note> get(Caller caller, long id) {
        return NotesTable.get(database, caller, id).map(found -> found.orElseThrow(() -> notFound(id)));
    }

    Uni<List<Note>> list(Caller caller, NotesTable.Filter filter, long afterId, int limit) {
        return NotesTable.list(database, caller, filter, afterId, limit);
    }

    Uni<Note> update(Caller caller, long id, NoteChange change) {
        String body = change.body() == null ? null : NewNote.checkBody(change.body());
        return get(caller, id).chain(note -> {
            NoteableType type = note.noteable().type();
            Long key = type.pickKey(change.projectId(), change.namespaceId(), change.organizationId());
            return NotesTable.update(database, note, body, key).map(found -> found.orElseThrow(() -> notFound(id)));
        });
    }

    Uni<Void> delete(Caller caller, long id) {
        return get(caller, id)
                .chain(note -> database.transaction(
                        transaction -> pins.release(transaction, note).call(() -> NotesTable.delete(transaction, id))))
                .chain(released -> pins.removeRefs(released, caller.name()));
    }

    Uni<Resolution> resolve(Caller caller, String discussionId, boolean resolved) {
        return NotesTable.resolve(database, caller, discussionId, resolved)
                .map(found -> found.orElseThrow(
                        () -> ErrorCode.NOT_FOUND.because("There is no discussion \"" + discussionId + "\".")));
    }

    /** A reply takes over its discussion's {@code resolved_at}, so that replying does not reopen the discussion. */
    private Uni<Stored> store(Sql transaction, Caller caller, NoteDraft draft) {
        return NotesTable.resolvedAt(transaction, caller, draft)
                .map(time -> draft.withHistory(NoteDraft.History.resolvedAt(time.orElse(null))))
                .chain(joined -> NotesTable.insert(transaction, List.of(joined)))
                .chain(notes -> pins.storeIntents(transaction, notes, caller.name())
                        .map(intents -> new Stored(notes.get(0), intents)));
    }

    private static Problem notFound(long id) {
        return ErrorCode.NOT_FOUND.because("There is no note " + id + ".");
    }
}
