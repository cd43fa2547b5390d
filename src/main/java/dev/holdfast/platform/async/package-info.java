/** Building blocks for asynchronous code. They name the common Mutiny patterns, and let several requests share one piece of work. */
@NullMarked
package dev.holdfast.platform.async;

import org.jspecify.annotations.NullMarked;
