/** The event feed. An event is written in the transaction that it tells of, so a failed write announces nothing. */
@NullMarked
package dev.holdfast.store.events;

import org.jspecify.annotations.NullMarked;
