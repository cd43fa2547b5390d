/**
 * The connections to Holdfast's own PostgreSQL, and a thin layer that runs SQL on them. The SQL lives in the class that owns each table.
 */
@NullMarked
package dev.holdfast.platform.db;

import org.jspecify.annotations.NullMarked;
