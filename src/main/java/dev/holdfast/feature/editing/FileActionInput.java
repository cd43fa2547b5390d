package dev.holdfast.feature.editing;

import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** One change to a file, as a request gives it. */
@Schema(name = "FileAction")
public record FileActionInput(
        @Nullable String action, @Nullable String path) {}
