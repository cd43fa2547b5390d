/** Git's smart HTTP transport. It turns routes and headers into calls of the Git service, and failures into statuses. */
@NullMarked
package dev.holdfast.feature.git.http;

import org.jspecify.annotations.NullMarked;
