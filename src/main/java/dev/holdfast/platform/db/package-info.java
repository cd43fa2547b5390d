/** The connection pool and a thin layer for running SQL on it. The SQL itself lives in the class that owns each table. */
@NullMarked
package dev.holdfast.platform.db;

import org.jspecify.annotations.NullMarked;
