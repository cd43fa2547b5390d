/** The move of a node's embedded database to another PostgreSQL, which {@code holdfast move-database} makes. It runs without Quarkus. */
@NullMarked
package dev.holdfast.app.move;

import org.jspecify.annotations.NullMarked;
