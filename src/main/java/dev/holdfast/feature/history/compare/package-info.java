/** Comparing two commits: their merge base, how far apart they are, and the totals of the changes. */
@NullMarked
package dev.holdfast.feature.history.compare;

import org.jspecify.annotations.NullMarked;
