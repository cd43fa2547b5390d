package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;
import java.util.stream.Stream;

/**
 * A path within a commit, empty for its root. Git's names are bytes in no known encoding, so it holds one character for
 * each byte, and loses none.
 */
public record TreePath(String octets) {
    public static TreePath of(byte[] bytes) {
        return new TreePath(new String(bytes, ISO_8859_1));
    }

    /** From a URL's path, where a plus is a plus. */
    static TreePath decode(String encoded) {
        return new TreePath(URLDecoder.decode(encoded.replace("+", "%2B"), ISO_8859_1));
    }

    /** Slashes at either end, and doubled ones, count for nothing. */
    public List<byte[]> names() {
        return Stream.of(octets.split("/", -1))
                .filter(name -> !name.isEmpty())
                .map(name -> name.getBytes(ISO_8859_1))
                .toList();
    }

    String encoded() {
        return URLEncoder.encode(octets, ISO_8859_1).replace("+", "%20");
    }

    /** For people. What is not UTF-8 becomes U+FFFD. */
    String text() {
        return new String(octets.getBytes(ISO_8859_1), UTF_8);
    }
}
