/**
 * Searches the files of one commit for lines, as {@code git grep} does. A quick scan of the bytes finds the lines that can match, and RE2
 * sees only those.
 */
@NullMarked
package dev.holdfast.feature.history.search;

import org.jspecify.annotations.NullMarked;
