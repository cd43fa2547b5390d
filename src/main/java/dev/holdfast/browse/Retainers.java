package dev.holdfast.browse;

import dev.holdfast.pins.Ownership;
import dev.holdfast.reflog.RefHistory;
import dev.holdfast.reflog.Refs;
import dev.holdfast.storage.Sha;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** What keeps a commit from being pruned. Each item points at the commit, at a descendant, or at a tag of either. */
public record Retainers(
        Sha sha,
        List<Refs.Ref> refs,
        List<RetainingPin> pins,

        @Schema(description = "Changes within the grace period whose `old_sha` keeps it.")
        List<RefHistory.Change> logEntries,

        @Schema(description = "Whether a list was cut at `limit`. The `Link` header then leads on.")
        boolean truncated) {

    public record RetainingPin(
            @Schema(description = "This repository, or one that waits to copy the commit from it.")
            long repositoryId,

            Sha sha,

            @Schema(description = "A pin's state, or `released` while its ref waits to be removed.")
            String state,

            List<Ownership> owners,

            @Schema(description = "Whether it has more owners than these. `GET …/pins/{sha}/owners` lists them all.")
            boolean ownersTruncated) {}
}
