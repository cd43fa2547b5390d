/** How failures are described: {@link Problem}, its error codes and its causes. {@link Input} checks what clients send. */
@NullMarked
package dev.holdfast.platform.errors;

import org.jspecify.annotations.NullMarked;
