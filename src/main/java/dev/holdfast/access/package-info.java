/** Who is calling, and what they may do. Tokens name repositories by plain numeric IDs, so nothing here knows the catalog. */
@NullMarked
package dev.holdfast.access;

import org.jspecify.annotations.NullMarked;
