/**
 * The jobs that keep replicas small and quick, and that give disk space back. Housekeeping repacks and prunes a whole repository, and
 * compaction tidies one replica in between.
 */
@NullMarked
package dev.holdfast.feature.housekeeping;

import org.jspecify.annotations.NullMarked;
