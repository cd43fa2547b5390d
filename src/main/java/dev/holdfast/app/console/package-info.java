/**
 * Serves the operator's pages. They lie in {@code src/main/resources/console}, and are a client of the REST API like
 * any other.
 */
@NullMarked
package dev.holdfast.app.console;

import org.jspecify.annotations.NullMarked;
