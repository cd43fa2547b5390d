/** What an operator sees of a running node: health checks, traces and metrics. The drain that stops a node is here too. */
@NullMarked
package dev.holdfast.app.operations;

import org.jspecify.annotations.NullMarked;
