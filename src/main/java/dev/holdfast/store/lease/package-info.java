/** Write leases in Redis, one for each repository. They keep writers out of each other's way; safety rests on PostgreSQL. */
@NullMarked
package dev.holdfast.store.lease;

import org.jspecify.annotations.NullMarked;
