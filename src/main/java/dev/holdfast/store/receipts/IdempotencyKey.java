package dev.holdfast.store.receipts;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;

/**
 * A client's name for one write.
 *
 * @param actor the name of the caller's token. Each actor has keys of its own, so that nobody can use up or read another's
 * @param fingerprint a hash of the request, which tells a retry from another request with the same key
 */
public record IdempotencyKey(String actor, String key, String fingerprint) {
    /** Whether the two cannot both be stored. */
    public boolean clashesWith(IdempotencyKey other) {
        return actor.equals(other.actor) && key.equals(other.key);
    }

    /** The refusal of a write whose key is taken. A client sees it only if another request took the key. */
    public static Problem reused() {
        return ErrorCode.IDEMPOTENCY_KEY_REUSED
                .because("This Idempotency-Key was used for another request. Give each write a key of its own.")
                .nothingChanged();
    }
}
