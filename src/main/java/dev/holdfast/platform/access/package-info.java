/** Who is calling, what they may do, and whether there is room. Tokens name repositories by plain numeric IDs, so nothing here knows the catalog. */
@NullMarked
package dev.holdfast.platform.access;

import org.jspecify.annotations.NullMarked;
