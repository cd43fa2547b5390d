/** What an operator sees of a running node: its health, its traces and the metrics' first values. And how it stops. */
@NullMarked
package dev.holdfast.app.operations;

import org.jspecify.annotations.NullMarked;
