package dev.holdfast.feature.notes;

/** The thing that a note comments on, such as an issue or a commit. */
public record Noteable(NoteableType type, String id) {}
