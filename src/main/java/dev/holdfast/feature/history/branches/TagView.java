package dev.holdfast.feature.history.branches;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.model.Sha;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A tag as the API shows it. */
@Schema(name = "Tag")
public record TagView(
        @Schema(description = "Without `refs/tags/`.") String name,

        @Schema(description = "The ref's value: the tag object if the tag is annotated.")
        Sha sha,

        @Schema(description = "The commit that the tag leads to. Null if it leads to a tree or a blob.") @Nullable
        Sha commitSha,

        @Schema(description = "Without the signature. Null for a lightweight tag.") @Nullable
        String message,

        @Schema(description = "Null for a lightweight tag, and for an annotated tag that names none.")
        CommitView.@Nullable Signature tagger,

        @Schema(description = "Whether the message, or the tagger's name or address, was cut.")
        boolean truncated,

        @Schema(
                description =
                        "Whether the tag is read with `at`, and its object has been pruned since. Only `name` and `sha` are then known.")
        boolean pruned) {}
