/**
 * The jobs that keep replicas small and quick, and that give disk space back. Housekeeping repacks and prunes a whole repository,
 * compaction tidies one replica in between, and removal deletes a directory that is no longer needed.
 */
@NullMarked
package dev.holdfast.feature.housekeeping;

import org.jspecify.annotations.NullMarked;
