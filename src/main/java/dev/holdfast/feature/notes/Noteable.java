package dev.holdfast.feature.notes;

import java.util.Locale;

/** What a note is on. */
public record Noteable(NoteableType type, String id) {
    /** A commit's ID is its SHA, which may come in either case. */
    static Noteable of(NoteableType type, String idField, String id) {
        String checked = ForeignId.check(idField, id);
        return new Noteable(type, type == NoteableType.COMMIT ? checked.strip().toLowerCase(Locale.ROOT) : checked);
    }
}
