/**
 * Keeps an ID from being given twice when PostgreSQL forgets what it had committed, as in a restore. IDs come from plain sequences,
 * which skip ahead after each restart of PostgreSQL and each pause in which no node checked it.
 */
@NullMarked
package dev.holdfast.feature.recovery.ids;

import org.jspecify.annotations.NullMarked;
