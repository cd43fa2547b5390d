/** Keeping repositories small and quick: housekeeping, the removal of deleted ones' files, backups and restores. */
@NullMarked
package dev.holdfast.feature.backup;

import org.jspecify.annotations.NullMarked;
