/** Refs over REST: the list of refs, the ref log, the search for a revision, and ref transactions, which take the write path. */
@NullMarked
package dev.holdfast.feature.refs;

import org.jspecify.annotations.NullMarked;
