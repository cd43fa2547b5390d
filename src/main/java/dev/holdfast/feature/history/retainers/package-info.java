/** Finding the refs, pins and ref log entries that keep an object from being pruned. */
@NullMarked
package dev.holdfast.feature.history.retainers;

import org.jspecify.annotations.NullMarked;
