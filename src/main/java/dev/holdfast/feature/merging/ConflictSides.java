package dev.holdfast.feature.merging;

import dev.holdfast.feature.merging.trees.Conflict;
import dev.holdfast.model.Sha;
import org.jspecify.annotations.Nullable;

/** What a resolution depends on. It stays right for as long as both sides have the same file at its path. */
public record ConflictSides(
        String encodedPath, @Nullable Sha ours, @Nullable Sha theirs) {
    static ConflictSides of(Conflict conflict) {
        return new ConflictSides(conflict.encodedPath(), conflict.oursSha(), conflict.theirsSha());
    }
}
