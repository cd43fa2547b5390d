package dev.holdfast.platform.outbound;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Base64;

/** The user's name and password that a URL may have before its host. Either may be empty, and either may be a secret. */
public record UserInfo(String username, String password) {
    public static UserInfo parse(String encoded) {
        String[] parts = encoded.split(":", 2);
        return new UserInfo(decode(parts[0]), parts.length == 1 ? "" : decode(parts[1]));
    }

    /** Undoes the percent-encoding of a part of a valid URL. */
    public static String decode(String encoded) {
        return URLDecoder.decode(encoded.replace("+", "%2B"), UTF_8);
    }

    /** As it is written in a URL. */
    public String encoded() {
        return (URLEncoder.encode(username, UTF_8) + ":" + URLEncoder.encode(password, UTF_8)).replace("+", "%20");
    }

    /** As it is sent for HTTP's Basic authentication. */
    public String basic() {
        return Base64.getEncoder().encodeToString((username + ":" + password).getBytes(UTF_8));
    }

    @Override
    public String toString() {
        return "<secret>";
    }
}
