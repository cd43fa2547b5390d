/**
 * What all reads of a repository's history share: resolving revisions, cursors that stay with a commit, ETags, and running a read on a
 * replica within its limits. Each package below this one is one kind of read.
 */
@NullMarked
package dev.holdfast.feature.history;

import org.jspecify.annotations.NullMarked;
