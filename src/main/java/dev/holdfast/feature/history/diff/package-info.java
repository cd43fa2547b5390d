/**
 * The unified diff between two commits, computed on a replica.
 * It follows Git's own steps, so that the output nearly always equals Git's.
 */
@NullMarked
package dev.holdfast.feature.history.diff;

import org.jspecify.annotations.NullMarked;
