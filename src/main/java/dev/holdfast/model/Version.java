package dev.holdfast.model;

import java.util.UUID;

/**
 * A generation, with the random number (nonce) that it was given at Commit. After a database restore the same generation can be issued
 * again, and the nonce tells the two apart.
 */
public record Version(long generation, long nonce) {
    public Version next() {
        return new Version(generation + 1, newNonce());
    }

    public static long newNonce() {
        return UUID.randomUUID().getLeastSignificantBits();
    }
}
