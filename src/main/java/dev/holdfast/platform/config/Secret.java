package dev.holdfast.platform.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;

/** Text that must not reach a log or an error. {@link #toString} hides it. */
public record Secret(String reveal) {
    /** 256 random bits, as hex digits. */
    public static Secret random() {
        byte[] bits = new byte[32];
        new SecureRandom().nextBytes(bits);
        return new Secret(HexFormat.of().formatHex(bits));
    }

    /** Compares in constant time. */
    public boolean matches(String candidate) {
        return MessageDigest.isEqual(candidate.getBytes(UTF_8), reveal.getBytes(UTF_8));
    }

    @Override
    public String toString() {
        return "<secret>";
    }
}
