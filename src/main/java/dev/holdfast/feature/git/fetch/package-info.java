/** The server's side of a fetch, as in {@code git upload-pack}. It runs on the node of the replica that was chosen for the read. */
@NullMarked
package dev.holdfast.feature.git.fetch;

import org.jspecify.annotations.NullMarked;
