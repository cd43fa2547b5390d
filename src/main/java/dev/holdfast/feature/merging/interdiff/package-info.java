/**
 * What an author changed between two versions of a branch, without what a rebase brought in. The old version is replayed on the new base
 * in memory, and the result is compared with the new version.
 */
@NullMarked
package dev.holdfast.feature.merging.interdiff;

import org.jspecify.annotations.NullMarked;
