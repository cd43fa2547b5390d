/** The OpenAPI document. {@link DocumentFilter} completes it during the build, and {@link RequestValidator} holds requests to it. */
@NullMarked
package dev.holdfast.app.openapi;

import org.jspecify.annotations.NullMarked;
