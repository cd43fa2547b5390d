/** Keeps the sizes in the catalog in step with the packs on this node's disk. Quotas are checked where packs arrive, in {@code disk}. */
@NullMarked
package dev.holdfast.feature.sizes;

import org.jspecify.annotations.NullMarked;
