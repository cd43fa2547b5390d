/**
 * Brings repositories into the catalog, whether they are new, adopted or restored.
 * That includes choosing their IDs and the nodes for their replicas.
 */
@NullMarked
package dev.holdfast.replication.create;

import org.jspecify.annotations.NullMarked;
