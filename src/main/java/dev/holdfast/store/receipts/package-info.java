/**
 * The Once promise. A write that comes with an {@code Idempotency-Key} stores a receipt in its own transaction, and a request that is
 * sent again is answered from that receipt.
 */
@NullMarked
package dev.holdfast.store.receipts;

import org.jspecify.annotations.NullMarked;
