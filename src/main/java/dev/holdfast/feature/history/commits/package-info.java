/** Reading commits: one by its revision, or a page of the log. */
@NullMarked
package dev.holdfast.feature.history.commits;

import org.jspecify.annotations.NullMarked;
