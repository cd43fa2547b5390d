/** What a feature asks of the write path, and what it is told. These records travel between nodes. */
@NullMarked
package dev.holdfast.write.request;

import org.jspecify.annotations.NullMarked;
