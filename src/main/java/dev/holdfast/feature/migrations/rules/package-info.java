/**
 * What each kind of migration does to a row, and the SQL that is generated from that rule. These classes read the
 * catalog and build statements, but change no database.
 */
@NullMarked
package dev.holdfast.feature.migrations.rules;

import org.jspecify.annotations.NullMarked;
