/** The write path: the only way to change refs and pins. {@link dev.holdfast.write.RefUpdates} is its entrance, and {@link dev.holdfast.write.Primary} runs its steps. */
@NullMarked
package dev.holdfast.write;

import org.jspecify.annotations.NullMarked;
