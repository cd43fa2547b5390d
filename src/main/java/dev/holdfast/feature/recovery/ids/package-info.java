/**
 * Keeps an ID from being given twice when PostgreSQL forgets what it had committed, as in a restore. IDs come from plain sequences,
 * which skip ahead whenever the database cannot be shown to be complete.
 */
@NullMarked
package dev.holdfast.feature.recovery.ids;

import org.jspecify.annotations.NullMarked;
