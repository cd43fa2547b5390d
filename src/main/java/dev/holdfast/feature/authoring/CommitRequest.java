package dev.holdfast.feature.authoring;

import dev.holdfast.feature.editing.FileActionInput;
import dev.holdfast.feature.editing.FileActionList;
import dev.holdfast.feature.editing.PersonInput;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.platform.errors.Input;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The body of a request for a commit. */
@Schema(name = "NewCommit")
public record CommitRequest(
        @Schema(description = "The default branch, if left out.") @Nullable
        String branch,

        @Schema(
                description =
                        "Where the branch must be, with zeros if it must not exist. If left out, the commit follows any tip.")
        @Nullable
        String expectedSha,

        @Schema(description = "Where the branch begins, if it does not exist. " + Revision.DESCRIPTION) @Nullable
        String start,

        @Schema(required = true) @Nullable String message,
        @Schema(required = true) @Nullable PersonInput author,
        @Nullable PersonInput committer,
        @Schema(required = true, minItems = 1) @Nullable List<@Nullable FileActionInput> actions,
        @Nullable PinInput pin) {

    FileActionList checkActions() {
        if (Input.required("actions", actions).isEmpty()) {
            throw Input.invalid("actions", "must have at least one action");
        }
        return FileActionList.check("actions", actions);
    }
}
