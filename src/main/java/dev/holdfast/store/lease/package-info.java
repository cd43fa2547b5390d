/** The write leases in Redis, one for each repository. Leases make writers take turns, while safety rests on PostgreSQL. */
@NullMarked
package dev.holdfast.store.lease;

import org.jspecify.annotations.NullMarked;
