/**
 * How a node asks something of a disk, its own or a peer's: calls and transfers, each behind that disk's guard. {@link
 * dev.holdfast.peer.ClusterStorage} is the entrance, and {@link dev.holdfast.peer.Membership} knows which nodes are alive.
 */
@NullMarked
package dev.holdfast.peer;

import org.jspecify.annotations.NullMarked;
