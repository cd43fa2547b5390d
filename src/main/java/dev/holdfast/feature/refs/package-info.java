/** Refs over REST: the list of refs, the ref log and ref transactions. Reads come from PostgreSQL, and changes take the write path. */
@NullMarked
package dev.holdfast.feature.refs;

import org.jspecify.annotations.NullMarked;
