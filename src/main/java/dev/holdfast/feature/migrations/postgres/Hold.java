package dev.holdfast.feature.migrations.postgres;

/** Why a migration waits: a {@link Signal}, or {@code lock}, {@code read_only} or {@code unavailable}. */
public record Hold(String signal, String detail) {}
