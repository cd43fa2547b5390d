package dev.holdfast.feature.history;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A path within a commit, empty for the root directory. Git's names are bytes in no known encoding, so {@code octets} holds one character
 * for each byte, and no byte is lost.
 */
public record TreePath(String octets) {
    /** The longest path that a read takes or gives. */
    public static final int MAX_BYTES = 4096;

    /** How the OpenAPI document describes a path in an answer, and the field beside it that has the exact bytes. */
    public static final String TEXT = "Bytes that are not UTF-8 show as U+FFFD.";

    public static final String ENCODED = "The path's exact bytes, percent-encoded, to put into a URL.";

    public static TreePath of(byte[] bytes) {
        return new TreePath(new String(bytes, ISO_8859_1));
    }

    /** Decodes a part of a URL's path. Unlike in a query, a plus there does not stand for a space. */
    public static TreePath decode(String encoded) {
        return normalized(URLDecoder.decode(encoded.replace("+", "%2B"), ISO_8859_1));
    }

    /** A path as a client gave it, with one character for each byte. Leading, trailing and doubled slashes are dropped, as is {@code ./}. */
    static TreePath normalized(String octets) {
        return new TreePath(Stream.of(octets.split("/", -1))
                .filter(name -> !name.isEmpty() && !name.equals("."))
                .collect(Collectors.joining("/")));
    }

    @JsonIgnore
    public boolean isRoot() {
        return octets.isEmpty();
    }

    @JsonIgnore
    public boolean isUtf8() {
        return Arrays.equals(bytes(), text().getBytes(UTF_8));
    }

    public byte[] bytes() {
        return octets.getBytes(ISO_8859_1);
    }

    /** The path's components. */
    public List<byte[]> names() {
        return Stream.of(octets.split("/", -1))
                .filter(name -> !name.isEmpty())
                .map(name -> name.getBytes(ISO_8859_1))
                .toList();
    }

    /** The exact bytes, for the path or the query of a URL. */
    public String encoded() {
        return URLEncoder.encode(octets, ISO_8859_1).replace("+", "%20");
    }

    /** The path for people to read. Bytes that are not UTF-8 become U+FFFD. */
    public String text() {
        return new String(bytes(), UTF_8);
    }
}
