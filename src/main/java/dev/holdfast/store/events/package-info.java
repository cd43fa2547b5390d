/** The event feed. An event is written in the same transaction as the change that it reports, so a failed write announces nothing. */
@NullMarked
package dev.holdfast.store.events;

import org.jspecify.annotations.NullMarked;
