/**
 * Replicas as a set: founding them, converging this node's on what PostgreSQL says, choosing one to read from, and what all of them must
 * retain. The routes by which peers reach this node's storage are here too.
 */
@NullMarked
package dev.holdfast.replication;

import org.jspecify.annotations.NullMarked;
