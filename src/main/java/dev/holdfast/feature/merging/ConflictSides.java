package dev.holdfast.feature.merging;

import dev.holdfast.feature.merging.trees.Conflict;
import dev.holdfast.model.Sha;
import org.jspecify.annotations.Nullable;

/** What a resolution depends on. It stays right for as long as all that it may replace is the same. */
public record ConflictSides(
        String encodedPath,
        @Nullable Sha ours,
        @Nullable Sha theirs,
        @Nullable Sha oursOld,
        @Nullable Sha theirsOld,
        @Nullable Sha occupant) {
    static ConflictSides of(Conflict conflict) {
        return new ConflictSides(
                conflict.encodedPath(),
                conflict.oursSha(),
                conflict.theirsSha(),
                conflict.oursOldSha(),
                conflict.theirsOldSha(),
                conflict.occupantSha());
    }
}
