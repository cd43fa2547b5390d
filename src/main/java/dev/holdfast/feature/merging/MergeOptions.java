package dev.holdfast.feature.merging;

import dev.holdfast.feature.editing.Person;
import org.jspecify.annotations.Nullable;

/**
 * How a caller wants a merge made, checked.
 *
 * @param mainline which parent of a merge commit a cherry-pick or a revert compares it with, counted from 1
 * @param author null only if the method keeps the authors that the commits have
 * @param committer null only if the method may do without a new commit
 * @param message ends with a newline. Null for the method's default
 */
public record MergeOptions(
        MergeMethod method,
        @Nullable Integer mainline,
        @Nullable Person author,
        @Nullable Person committer,
        @Nullable String message) {}
