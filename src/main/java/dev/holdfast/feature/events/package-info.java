/** The REST API of the event feed. The feed itself is in {@code store.events}. */
@NullMarked
package dev.holdfast.feature.events;

import org.jspecify.annotations.NullMarked;
