package dev.holdfast.feature.notes;

import java.util.Locale;

/** The thing that a note comments on, such as an issue or a commit. */
public record Noteable(NoteableType type, String id) {
    /** Checks the ID. A commit's ID is its SHA, which may be sent in upper or lower case. */
    static Noteable of(NoteableType type, String idField, String id) {
        String checked = ForeignId.check(idField, id);
        return new Noteable(type, type == NoteableType.COMMIT ? checked.strip().toLowerCase(Locale.ROOT) : checked);
    }
}
