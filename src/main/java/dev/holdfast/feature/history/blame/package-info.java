/** Blame: the commit that each line of a file comes from, through merges and renames, as {@code git blame} finds it. */
@NullMarked
package dev.holdfast.feature.history.blame;

import org.jspecify.annotations.NullMarked;
