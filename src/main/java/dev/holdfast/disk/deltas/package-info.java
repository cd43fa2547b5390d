/**
 * Builds the objects that a pack holds as deltas, on all cores. JGit applies each delta and hashes its result, but its parser would do so
 * on one thread.
 */
@NullMarked
package dev.holdfast.disk.deltas;

import org.jspecify.annotations.NullMarked;
