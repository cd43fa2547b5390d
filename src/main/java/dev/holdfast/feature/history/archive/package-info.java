/**
 * A commit's files as a tar.gz or zip archive, with the entries and contents that {@code git archive} gives. The bytes depend on nothing
 * but the request and the commit.
 */
@NullMarked
package dev.holdfast.feature.history.archive;

import org.jspecify.annotations.NullMarked;
