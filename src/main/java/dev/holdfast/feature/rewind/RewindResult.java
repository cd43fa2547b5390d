package dev.holdfast.feature.rewind;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.holdfast.model.EnumLabels;
import dev.holdfast.model.RefChange;
import dev.holdfast.model.RefName;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** What a rewind did, or would do. Each ref is in at most one of the lists, which are sorted by name. */
public record RewindResult(
        @Schema(description = "A null `old_sha` brings a ref back, and a null `new_sha` deletes one.")
        List<RefChange> updates,

        @Schema(description = "The refs that could not be put back, and are left as they are.")
        List<SkippedRef> skipped) {
    public record SkippedRef(
            RefName name,
            SkipReason reason,
            @Schema(description = "The reason in words.") String detail) {}

    public enum SkipReason {
        /** Undoing the actor's changes would undo another actor's too. */
        MOVED_BY_OTHER,
        /** The repository no longer has the object that the ref pointed at. */
        PRUNED,
        /** The ref would be deleted, but is the default branch. */
        DEFAULT_BRANCH,
        /** The ref would be brought back, but clashes with one that stays, as {@code a} does with {@code a/b}. */
        NAME_CLASH;

        @JsonValue
        public String label() {
            return EnumLabels.of(this);
        }
    }
}
