package dev.holdfast.feature.authoring;

import dev.holdfast.feature.editing.CommitDetails;
import dev.holdfast.feature.editing.PersonInput;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.platform.errors.Input;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The body of a request for a tag. */
@Schema(name = "NewTag")
public record TagRequest(
        @Schema(required = true) @Nullable String name,

        @Schema(required = true, description = Revision.DESCRIPTION) @Nullable
        String rev,

        @Schema(description = "Makes the tag annotated, and needs `tagger`.") @Nullable
        String message,

        @Nullable PersonInput tagger) {

    /** Null for a lightweight tag. */
    AnnotatedTagHandler.@Nullable Annotation checkAnnotation() {
        if (message == null && tagger == null) {
            return null;
        }
        if (message == null) {
            throw Input.invalid("message", "is required for a tag that has a tagger");
        }
        String text = CommitDetails.checkMessage(message);
        if (tagger == null) {
            throw Input.invalid("tagger", "is required for a tag that has a message");
        }
        return new AnnotatedTagHandler.Annotation(tagger.check("tagger"), text);
    }
}
