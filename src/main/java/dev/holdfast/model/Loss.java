package dev.holdfast.model;

import java.util.Collection;
import java.util.List;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.microprofile.openapi.annotations.media.Schema;

/** What a damaged replica has lost and no other replica could supply. */
@Schema(description = "A page holds up to 10,000 entries of each list. The counts are complete.")
public record Loss(
        String node,

        @Schema(
                description =
                        "The objects that cannot be read, of those that refs and pins reach directly or through sound objects.")
        List<Sha> objects,

        int objectCount,

        @Schema(description = "The refs whose history is incomplete.")
        List<RefName> refs,

        int refCount,

        @Schema(description = "The pinned commits whose history is incomplete.")
        List<Sha> pins,

        int pinCount) {

    public static Loss of(String node, Collection<ObjectId> objects, List<RefName> refs, Collection<Sha> pins) {
        List<Sha> shas = objects.stream().map(Sha::of).toList();
        return new Loss(node, shas, shas.size(), refs, refs.size(), List.copyOf(pins), pins.size());
    }

    /** Whether any of the complete lists is longer than this. */
    public boolean exceeds(long entries) {
        return Math.max(objectCount, Math.max(refCount, pinCount)) > entries;
    }

    /** One line about the loss, for a job's error and the log. */
    public String summary(RepositoryId id) {
        return "It has lost %d objects, which leaves %d refs and %d pins incomplete. GET /api/v1/repositories/%s/losses lists them."
                .formatted(objectCount, refCount, pinCount, id);
    }
}
