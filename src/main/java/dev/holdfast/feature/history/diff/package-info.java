/**
 * What changed between two commits, computed on a replica: as a unified diff, as a list of files, or as totals. It follows Git's own
 * steps, so that the answers nearly always equal Git's.
 */
@NullMarked
package dev.holdfast.feature.history.diff;

import org.jspecify.annotations.NullMarked;
