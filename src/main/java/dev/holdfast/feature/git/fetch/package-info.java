/** Git's smart HTTP. Fetches are served by any current replica; a push leaves its pack on one, and its ref changes go through the write path. */
@NullMarked
package dev.holdfast.feature.git.fetch;

import org.jspecify.annotations.NullMarked;
