/**
 * How a node starts and stops: its settings are checked and its data directory is locked before Quarkus boots. A node
 * that is given no PostgreSQL or Redis runs its own.
 */
@NullMarked
package dev.holdfast.app.startup;

import org.jspecify.annotations.NullMarked;
