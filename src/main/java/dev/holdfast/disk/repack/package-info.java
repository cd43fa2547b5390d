/**
 * Rewriting one replica's packs while the replica is in use, for housekeeping and compaction.
 * {@link Repack} describes the steps and their races.
 */
@NullMarked
package dev.holdfast.disk.repack;

import org.jspecify.annotations.NullMarked;
