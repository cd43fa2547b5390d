/**
 * The one write path. A push, a ref transaction, a pin and a release are each a {@link dev.holdfast.refs.Write}, which the
 * repository's primary batches with others and takes through Prepare, Commit and Apply.
 */
@NullMarked
package dev.holdfast.write;

import org.jspecify.annotations.NullMarked;
