/** Deleting a repository, undoing that, and removing it from every disk. */
@NullMarked
package dev.holdfast.feature.deletion;

import org.jspecify.annotations.NullMarked;
