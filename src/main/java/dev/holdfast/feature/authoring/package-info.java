/**
 * Writing history without a clone: the routes that make commits, merges, blobs and tags. Commits and merges wait their turn in the
 * {@link dev.holdfast.feature.authoring.BranchQueue} of their branch.
 */
@NullMarked
package dev.holdfast.feature.authoring;

import org.jspecify.annotations.NullMarked;
