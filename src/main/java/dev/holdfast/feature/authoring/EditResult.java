package dev.holdfast.feature.authoring;

import dev.holdfast.feature.history.CommitView;
import dev.holdfast.model.Sha;
import org.jspecify.annotations.Nullable;

/**
 * What an edit has made.
 *
 * @param commit the branch's new tip
 * @param mergeBase the merge base, if the edit is a merge that has one
 * @param unchanged whether the edit has left the tip as it was
 */
record EditResult(CommitView commit, @Nullable Sha mergeBase, boolean unchanged) {}
