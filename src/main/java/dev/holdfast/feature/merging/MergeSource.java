package dev.holdfast.feature.merging;

import dev.holdfast.model.Sha;
import org.jspecify.annotations.Nullable;

/**
 * The commit to merge.
 *
 * @param ref the full name of the ref by which the caller named it, if any, for the default message
 */
public record MergeSource(Sha commit, @Nullable String ref) {}
