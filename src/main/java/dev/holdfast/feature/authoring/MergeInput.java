package dev.holdfast.feature.authoring;

import dev.holdfast.feature.editing.CommitDetails;
import dev.holdfast.feature.editing.FileActionInput;
import dev.holdfast.feature.editing.Person;
import dev.holdfast.feature.editing.PersonInput;
import dev.holdfast.feature.editing.RefInput;
import dev.holdfast.feature.history.Revision;
import dev.holdfast.feature.merging.MergeMethod;
import dev.holdfast.feature.merging.MergeOptions;
import dev.holdfast.feature.merging.SeenConflict;
import dev.holdfast.model.RefName;
import dev.holdfast.platform.errors.Input;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** The body of {@code POST /repositories/{id}/merges}. */
@Schema(name = "Merge")
public record MergeInput(
        @Schema(required = true, description = "The branch to merge into. A dry run takes any revision.") @Nullable
        String target,

        @Schema(required = true, description = Revision.DESCRIPTION) @Nullable
        String source,

        @Schema(description = "The repository that has the source, such as a fork.") @Nullable
        Long sourceRepositoryId,

        @Schema(
                enumeration = {"merge", "squash", "rebase", "fast_forward", "cherry_pick", "revert"},
                description = "`merge` by default.")
        @Nullable
        String method,

        @Schema(description = "To cherry-pick or revert a merge commit: the parent to compare it with, from 1.")
        @Nullable
        Integer mainline,

        @Schema(description = "Where the target must be.") @Nullable
        String expectedSha,

        @Schema(description = "Has a default. A rebase and a fast-forward do not use it.") @Nullable
        String message,

        @Schema(description = "Needed where a commit is made. A rebase and a cherry-pick keep their commits' authors.")
        @Nullable
        PersonInput author,

        @Schema(description = "The author, if left out.") @Nullable
        PersonInput committer,

        @Schema(description = "Gives the tree or the conflicts, and changes nothing.") @Nullable
        Boolean dryRun,

        @Schema(description = "Actions for the paths that have conflicts.") @Nullable
        List<@Nullable FileActionInput> resolutions,

        @Schema(description = "The conflicts that the resolutions are for, as a 409 gave them. No other is resolved.")
        @Nullable
        List<@Nullable SeenConflict> expectedConflicts,

        @Nullable PinInput pin) {

    /** Stands in for the people whom a dry run has not named. Its commits are never stored or shown. */
    private static final Person NOBODY = new Person("Preview", "preview", Instant.EPOCH.atOffset(ZoneOffset.UTC));

    boolean previews() {
        return Boolean.TRUE.equals(dryRun);
    }

    /** For a dry run, this is the branch that the target would be if it is one. */
    RefName branch() {
        if (!previews()) {
            return RefInput.branch("target", target);
        }
        String name = Revision.parse("target", target).text();
        return new RefName(name.startsWith(Constants.R_HEADS) ? name : Constants.R_HEADS + name);
    }

    MergeOptions options() {
        MergeMethod how = method == null ? MergeMethod.MERGE : Input.constant("method", method, MergeMethod.class);
        Person writer = author != null ? author.check("author") : previews() ? NOBODY : null;
        Person recorder = committer != null ? committer.check("committer") : writer;
        switch (how) {
            case MERGE, SQUASH, REVERT -> Input.required("author", writer);
            case CHERRY_PICK -> Input.required("author", recorder);
            case REBASE, FAST_FORWARD -> {}
        }
        return new MergeOptions(how, checkedMainline(how), writer, recorder, checkedMessage());
    }

    private @Nullable Integer checkedMainline(MergeMethod how) {
        if (mainline != null && how != MergeMethod.CHERRY_PICK && how != MergeMethod.REVERT) {
            throw Input.invalid("mainline", "is only for the methods cherry_pick and revert");
        }
        if (mainline != null && mainline < 1) {
            throw Input.invalid("mainline", "must be the number of a parent, counted from 1");
        }
        return mainline;
    }

    /** A form sends a blank for a message that was left out. */
    private @Nullable String checkedMessage() {
        return message == null || message.isBlank() ? null : CommitDetails.checkMessage(message);
    }
}
