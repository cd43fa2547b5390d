/** The database that a migration works on: connections to it, what its catalog says, and how healthy it is. */
@NullMarked
package dev.holdfast.feature.migrations.postgres;

import org.jspecify.annotations.NullMarked;
