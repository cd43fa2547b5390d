package dev.holdfast.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;

/** Text that must not reach a log or an error: printing it shows nothing. */
public record Secret(String reveal) {
    /** Compares in constant time. */
    public boolean matches(String candidate) {
        return MessageDigest.isEqual(candidate.getBytes(UTF_8), reveal.getBytes(UTF_8));
    }

    @Override
    public String toString() {
        return "<secret>";
    }
}
