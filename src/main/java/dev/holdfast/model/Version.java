package dev.holdfast.model;

import java.util.UUID;

/** A generation, and the random nonce that its commit was given. The nonce tells apart histories that a database restore has forked. */
public record Version(long generation, long nonce) {
    public Version next() {
        return new Version(generation + 1, newNonce());
    }

    public static long newNonce() {
        return UUID.randomUUID().getLeastSignificantBits();
    }
}
