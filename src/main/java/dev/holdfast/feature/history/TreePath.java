package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;
import java.util.stream.Stream;

/**
 * A path within a commit, empty for the root directory. Git's names are bytes in no known encoding, so {@code octets} holds one character
 * for each byte, and no byte is lost.
 */
public record TreePath(String octets) {
    public static TreePath of(byte[] bytes) {
        return new TreePath(new String(bytes, ISO_8859_1));
    }

    /** Decodes a part of a URL's path. Unlike in a query, a plus there does not stand for a space. */
    static TreePath decode(String encoded) {
        return new TreePath(URLDecoder.decode(encoded.replace("+", "%2B"), ISO_8859_1));
    }

    /** The path's components. Leading, trailing and doubled slashes are ignored. */
    public List<byte[]> names() {
        return Stream.of(octets.split("/", -1))
                .filter(name -> !name.isEmpty())
                .map(name -> name.getBytes(ISO_8859_1))
                .toList();
    }

    String encoded() {
        return URLEncoder.encode(octets, ISO_8859_1).replace("+", "%20");
    }

    /** The path for people to read. Bytes that are not UTF-8 become U+FFFD. */
    String text() {
        return new String(octets.getBytes(ISO_8859_1), UTF_8);
    }
}
