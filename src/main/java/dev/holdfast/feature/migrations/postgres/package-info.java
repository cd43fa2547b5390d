/**
 * Access to a target database, which is the PostgreSQL database that a migration works on. These classes connect to it,
 * read its catalog and measure its health.
 */
@NullMarked
package dev.holdfast.feature.migrations.postgres;

import org.jspecify.annotations.NullMarked;
