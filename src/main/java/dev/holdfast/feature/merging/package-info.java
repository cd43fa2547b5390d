/**
 * The ways to bring one commit into a branch: merge, squash, rebase, fast-forward, cherry-pick and revert. They make their commits among a
 * read's drafts, and store nothing. {@link dev.holdfast.feature.merging.BranchMerge} is the entrance.
 */
@NullMarked
package dev.holdfast.feature.merging;

import org.jspecify.annotations.NullMarked;
