/** The comparison of two texts, line by line. It takes Git's steps, so that it nearly always chooses the same of the valid diffs. */
@NullMarked
package dev.holdfast.feature.history.diff.lines;

import org.jspecify.annotations.NullMarked;
