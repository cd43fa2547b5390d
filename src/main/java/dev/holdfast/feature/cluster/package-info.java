/**
 * Keeps each repository at its replication factor while nodes come and go: {@link Reconciler} finds the work, and {@link AssignmentJob}
 * adds and removes replicas. The API calls that show and steer nodes, replicas and replication factors are here too.
 */
@NullMarked
package dev.holdfast.feature.cluster;

import org.jspecify.annotations.NullMarked;
