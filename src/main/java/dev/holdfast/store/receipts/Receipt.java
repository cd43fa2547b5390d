package dev.holdfast.store.receipts;

/**
 * What a write stores so that it happens once.
 *
 * @param answer as JSON, what the client is told if the write is made
 */
public record Receipt(IdempotencyKey key, String answer) {}
