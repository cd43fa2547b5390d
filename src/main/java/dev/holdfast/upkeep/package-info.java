/** Keeping repositories small and quick: housekeeping, the removal of deleted ones' files, and backups. */
@NullMarked
package dev.holdfast.upkeep;

import org.jspecify.annotations.NullMarked;
