/**
 * Batched background migrations of other PostgreSQL databases. A migration is a row with a list of steps, and any node
 * may claim it and run the next; docs/migrations.md describes the sequence.
 */
@NullMarked
package dev.holdfast.feature.migrations;

import org.jspecify.annotations.NullMarked;
