/** The server's side of a push, as in {@code git receive-pack}. One replica takes the pack, and the write path changes the refs. */
@NullMarked
package dev.holdfast.feature.git.push;

import org.jspecify.annotations.NullMarked;
