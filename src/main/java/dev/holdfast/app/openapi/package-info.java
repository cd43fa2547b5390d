/** Completes the OpenAPI document while the service is built. In a node, {@code Contract} refuses the requests that it does not describe. */
@NullMarked
package dev.holdfast.app.openapi;

import org.jspecify.annotations.NullMarked;
