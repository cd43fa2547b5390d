/**
 * A replica on this node's disk: creating it, keeping it open, and reading and changing its objects and refs.
 * Work enters through {@link ReplicaCache}, which hands it an {@link OpenReplica}.
 */
@NullMarked
package dev.holdfast.disk.replica;

import org.jspecify.annotations.NullMarked;
