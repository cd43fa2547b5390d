package dev.holdfast.feature.history.retainers;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.model.Sha;
import dev.holdfast.store.pins.Ownership;
import dev.holdfast.store.refs.RefHistory;
import dev.holdfast.store.refs.RefsTable;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** What keeps a commit from being pruned. Each item points at the commit, at a descendant, or at a tag of either. */
public record Retainers(
        Sha sha,
        List<RefsTable.Ref> refs,
        List<RetainingPin> pins,

        @Schema(description = "Changes within the grace period whose `old_sha` keeps it.")
        List<RefHistory.Change> logEntries,

        @Schema(description = "Whether a list was cut at `limit`. The `Link` header then leads on.")
        boolean truncated) {

    public record RetainingPin(
            @Schema(description = "This repository, or one that waits to copy the commit from it.")
            RepositoryId repositoryId,

            Sha sha,

            @Schema(description = "A pin's state, or `released` while its ref waits to be removed.")
            String state,

            List<Ownership> owners,

            @Schema(description = "Whether it has more owners than these. `GET …/pins/{sha}/owners` lists them all.")
            boolean ownersTruncated) {}
}
