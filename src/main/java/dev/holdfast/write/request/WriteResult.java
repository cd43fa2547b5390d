package dev.holdfast.write.request;

import com.fasterxml.jackson.databind.node.NullNode;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import dev.holdfast.model.Sha;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What became of a {@link Write}.
 *
 * @param generation the repository's generation after the write, or 0 if the policies refused all of it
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
            @Nullable Sha actualSha) {
        /** The refusal of a change whose ref is not where it was expected. Null stands for a ref that does not exist. */
        public static Refusal conflict(RefName name, @Nullable Sha expected, @Nullable Sha actual) {
            String wanted = expected == null ? "was expected not to exist" : "was expected at " + expected;
            String found = actual == null ? ", but does not exist" : ", but is at " + actual;
            return new Refusal(name, ErrorCode.REF_CONFLICT, wanted + found, actual);
        }

        /** The refusal of a change whose new value no replica has. */
        public static Refusal missingObject(RefChange change) {
            String reason = "cannot point at " + change.newSha() + ", which the repository does not have";
            return new Refusal(change.name(), ErrorCode.INVALID_ARGUMENT, reason, null);
        }

        public static Refusal outsideTokenRefs(RefName name) {
            return new Refusal(name, ErrorCode.REF_DENIED, "is not among the refs that this token may change", null);
        }

        /** Whether the change was refused because its ref had moved, and not because its name clashes with another. */
        public boolean foundMoved(RefChange change) {
            return code == ErrorCode.REF_CONFLICT && !Objects.equals(actualSha, change.oldSha());
        }

        /** The error for a client whose whole request this refusal has stopped. */
        public Problem problem() {
            Problem problem =
                    code.because(name + " " + reason + ". No ref was changed.").with("ref", name.value());
            return code == ErrorCode.REF_CONFLICT
                    ? problem.with("actual_sha", Objects.<Object>requireNonNullElse(actualSha, NullNode.getInstance()))
                    : problem;
        }
    }

    /** What became of a commit that was to be kept. */
    public enum PinResult {
        WRITTEN,
        ALREADY_KEPT,
        COMMIT_MISSING,
        /** The pin is no longer as the request saw it: it was released, found missing, or made by another request. */
        NOT_WANTED
    }

    /** Throws the first refusal, if there is one. */
    public void requireAllMade() {
        if (!refusals.isEmpty()) {
            throw refusals.get(0).problem();
        }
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
