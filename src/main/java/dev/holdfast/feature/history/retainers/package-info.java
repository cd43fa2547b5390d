/** Finding the refs, pins and ref log entries that keep a commit from being pruned. */
@NullMarked
package dev.holdfast.feature.history.retainers;

import org.jspecify.annotations.NullMarked;
