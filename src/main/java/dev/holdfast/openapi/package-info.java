/** Completes the OpenAPI document while the service is built. Nothing here runs in a node. */
@NullMarked
package dev.holdfast.openapi;

import org.jspecify.annotations.NullMarked;
