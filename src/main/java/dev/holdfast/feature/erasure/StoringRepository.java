package dev.holdfast.feature.erasure;

import static java.util.Objects.requireNonNull;

import dev.holdfast.feature.erasure.DiskSearch.FoundFile;
import dev.holdfast.feature.history.retainers.Retainers;
import dev.holdfast.feature.history.retainers.Retainers.RetainingPin;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.store.catalog.NetworkDirectories.Member;
import dev.holdfast.store.refs.RefHistory;
import dev.holdfast.store.refs.RefsTable;
import java.time.Instant;
import java.util.List;
import org.eclipse.microprofile.openapi.annotations.media.Schema;
import org.jspecify.annotations.Nullable;

/** A repository that still stores an object, or may do so, with what keeps the object there. */
public record StoringRepository(
        RepositoryId repositoryId,
        String relativePath,

        @Schema(description = "A deleted repository's lists are empty. Purge it.")
        boolean deleted,

        @Schema(description = "When a deleted repository's files are removed, unless it is purged before.") @Nullable
        Instant removeAt,

        List<RefsTable.Ref> refs,
        List<RetainingPin> pins,

        @Schema(description = "Changes within the grace period whose `old_sha` keeps it.")
        List<RefHistory.Change> logEntries,

        @Schema(description = "Whether an upload within the grace period keeps it.")
        boolean recentUpload,

        @Schema(description = "Whether a list may lack entries. Deal with those that it has, and ask again.")
        boolean truncated,

        @Schema(description = "Why the refs, pins and log entries could not all be searched.") @Nullable
        String searchError,

        List<ObjectCopy> copies) {

    /** A file that has the object, or a file or disk of which that is unknown. */
    public record ObjectCopy(
            String node,

            @Schema(description = "The state of the node's replica, or `given_up`, `deleted` or `untracked`.")
            String replica,

            @Schema(description = "`present`, or `unknown` if the node or the file could not be read.")
            String status,

            @Schema(description = "Null if the node could not look at all.") @Nullable
            Place place,

            @Schema(description = "The file, below the node's `repositories` directory.") @Nullable
            String path,

            @Schema(description = "Whether the file has other hard links. Null for a limited token.") @Nullable
            Boolean shared,

            @Schema(description = "Why the status is `unknown`.") @Nullable
            String detail) {

        /** The file is null if the whole disk is unknown. The doubt is null if the object is certainly there. */
        static ObjectCopy of(Member member, String node, @Nullable FoundFile file, @Nullable String doubt) {
            String state = requireNonNull(member.nodes().get(node));
            String replica = member.deleted() && state.equals("given_up") ? "deleted" : state;
            String status = doubt == null ? "present" : "unknown";
            return file == null
                    ? new ObjectCopy(node, replica, status, null, null, null, doubt)
                    : new ObjectCopy(node, replica, status, file.place(), file.path(), file.shared(), doubt);
        }

        /** Whether the copy lies, or may lie, in a pack that the replica reads from. */
        boolean mayBeServed() {
            return place == null || place == Place.PACK || place == Place.WAITING;
        }

        boolean isServed() {
            return detail == null && mayBeServed();
        }
    }

    static StoringRepository of(
            Member member, Retainers found, boolean uploaded, @Nullable String searchError, List<ObjectCopy> copies) {
        return new StoringRepository(
                member.id(),
                member.name().relativePath(),
                member.deleted(),
                member.removeAt(),
                found.refs(),
                found.pins(),
                found.logEntries(),
                uploaded,
                found.truncated() || searchError != null,
                searchError,
                copies);
    }

    /** How many entries the lists have together, which is about what the item costs in memory. */
    int entries() {
        int owners = pins.stream().mapToInt(pin -> pin.owners().size()).sum();
        return refs.size() + pins.size() + owners + logEntries.size() + copies.size();
    }
}
