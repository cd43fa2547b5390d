/**
 * Backups, each of which is one Git bundle with a repository's refs, pins and owners, and restores from them or from plain bundles.
 * {@link BackupFile} describes the format, and {@link RestoreHandler} the steps of a restore.
 */
@NullMarked
package dev.holdfast.feature.backup;

import org.jspecify.annotations.NullMarked;
