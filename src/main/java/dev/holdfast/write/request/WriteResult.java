package dev.holdfast.write.request;

import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What became of a {@link Write}.
 *
 * @param generation the repository's, once the write was decided
 * @param refusals the updates that were not made. If the write was atomic and there is any, none was
 * @param pins for each SHA that was to be kept
 */
public record WriteResult(long generation, List<Refusal> refusals, Map<Sha, PinResult> pins) {
    /** Why an update was not made, and what the ref's value really is. */
    public record Refusal(
            RefName name,
            ErrorCode code,
            String reason,
            @Nullable Sha actualSha) {}

    /** What became of a pending pin. */
    public enum PinResult {
        WRITTEN,
        ALREADY_KEPT,
        COMMIT_MISSING,
        /** The pin is no longer what its request saw: it was released, found missing, or made by another. */
        NOT_WANTED
    }
}
