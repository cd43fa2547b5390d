package dev.holdfast.feature.migrations.postgres;

import org.eclipse.microprofile.openapi.annotations.media.Schema;

/**
 * Why a migration waits.
 *
 * @param signal the label of a {@link HealthSignal}, or {@code lock}, {@code read_only} or {@code unavailable}
 */
@Schema(name = "Hold")
public record HoldReason(String signal, String detail) {}
