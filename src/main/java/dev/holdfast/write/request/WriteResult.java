package dev.holdfast.write.request;

import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What became of a {@link Write}.
 *
 * @param generation the repository's generation after the write
 * @param refusals the ref changes that were not made. If an atomic write has any, none of its changes was made
 * @param pins the result for each commit that was to be kept
 */
public record WriteResult(long generation, List<Refusal> refusals, Map<Sha, PinResult> pins) {
    /**
     * Why a ref change was not made.
     *
     * @param reason words that follow the ref's name, such as "cannot be deleted"
     * @param actualSha the ref's real value, if the refusal is a conflict
     */
    public record Refusal(
            RefName name,
            ErrorCode code,
            String reason,
            @Nullable Sha actualSha) {}

    /** What became of a commit that was to be kept. */
    public enum PinResult {
        WRITTEN,
        ALREADY_KEPT,
        COMMIT_MISSING,
        /** The pin is no longer as the request saw it: it was released, found missing, or made by another request. */
        NOT_WANTED
    }

    public WriteResult alsoRefusing(List<Refusal> others) {
        return new WriteResult(
                generation, Stream.concat(others.stream(), refusals.stream()).toList(), pins);
    }

    /** The commits that had the given result. */
    public List<Sha> pinsThatAre(PinResult result) {
        return pins.keySet().stream().filter(sha -> pins.get(sha) == result).toList();
    }
}
