/**
 * Proves that today's build opens and uses what each earlier release stored. {@link dev.holdfast.release.Release} lists
 * the releases, and each {@code Stored} record makes one kind of thing through a release's own API.
 */
@NullMarked
package dev.holdfast.release;

import org.jspecify.annotations.NullMarked;
