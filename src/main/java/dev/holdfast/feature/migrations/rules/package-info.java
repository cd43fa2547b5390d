/** What each kind of migration does to a row, and the SQL that follows from it. Nothing here changes a database. */
@NullMarked
package dev.holdfast.feature.migrations.rules;

import org.jspecify.annotations.NullMarked;
