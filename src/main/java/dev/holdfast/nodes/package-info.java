/** Membership: which nodes exist, which disk each has, and which are alive. Heartbeats go through PostgreSQL, by its clock. */
@NullMarked
package dev.holdfast.nodes;

import org.jspecify.annotations.NullMarked;
