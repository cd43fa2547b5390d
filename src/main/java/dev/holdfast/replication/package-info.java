/**
 * Keeps this node's replicas in step with PostgreSQL ({@link Converger}), and gives the layers above access to them. The choice of a
 * replica to read from ({@link ReadRouter}) and the objects that every replica must keep ({@link RetainedSet}) are here too.
 */
@NullMarked
package dev.holdfast.replication;

import org.jspecify.annotations.NullMarked;
