/** The REST API that issues and revokes tokens. Tokens are stored and checked in {@code platform.access}. */
@NullMarked
package dev.holdfast.feature.tokens;

import org.jspecify.annotations.NullMarked;
