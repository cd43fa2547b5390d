/** Membership: which nodes exist, which disk each has, which are alive, and how they prove to each other that they belong. Heartbeats go through PostgreSQL, by its clock. */
@NullMarked
package dev.holdfast.peer.tls;

import org.jspecify.annotations.NullMarked;
