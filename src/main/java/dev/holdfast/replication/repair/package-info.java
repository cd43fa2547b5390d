/**
 * Verifies this node's replicas, and repairs those that are corrupt.
 * The replication job, which converges or repairs one replica in the background, is here too.
 */
@NullMarked
package dev.holdfast.replication.repair;

import org.jspecify.annotations.NullMarked;
