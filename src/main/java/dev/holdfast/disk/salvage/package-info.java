/**
 * Finding the damage in one replica, and saving what is intact when there is no good copy.
 * {@link ReplicaInspection} does the first, and {@link Salvage} the second.
 */
@NullMarked
package dev.holdfast.disk.salvage;

import org.jspecify.annotations.NullMarked;
