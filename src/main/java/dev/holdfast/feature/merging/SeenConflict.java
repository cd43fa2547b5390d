package dev.holdfast.feature.merging;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.history.TreePath;
import dev.holdfast.platform.errors.Input;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A conflict as a client sends it back. It has all fields of the answer, so that the client need not pick. */
@Schema(name = "ExpectedConflict")
public record SeenConflict(
        @Nullable String path,
        @Nullable String encodedPath,
        @Schema(description = "Not compared.") @Nullable String kind,
        @Schema(description = "Not compared.") @Nullable String baseSha,
        @Nullable String oursSha,
        @Nullable String theirsSha,
        @Nullable String oursOldSha,
        @Nullable String theirsOldSha,
        @Nullable String occupantSha) {

    private static final int MAX_PATH_BYTES = 16 << 10;

    /** @param prefix what precedes a field's name in an error */
    ConflictSides check(String prefix) {
        String encoded = encodedPath != null
                ? Input.text(prefix + "encoded_path", encodedPath, MAX_PATH_BYTES)
                : TreePath.of(Input.text(prefix + "path", path, MAX_PATH_BYTES).getBytes(UTF_8))
                        .encoded();
        return new ConflictSides(
                encoded,
                Input.optionalSha(prefix + "ours_sha", oursSha),
                Input.optionalSha(prefix + "theirs_sha", theirsSha),
                Input.optionalSha(prefix + "ours_old_sha", oursOldSha),
                Input.optionalSha(prefix + "theirs_old_sha", theirsOldSha),
                Input.optionalSha(prefix + "occupant_sha", occupantSha));
    }
}
