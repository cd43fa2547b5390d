package dev.holdfast.feature.editing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.disk.receive.EntryCheck;
import dev.holdfast.feature.history.TreePath;
import dev.holdfast.platform.errors.Input;
import java.net.URLDecoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks the paths that a request wants to change. Unlike a read, a write does not tidy a path: it is stored as sent, or refused. */
final class PathInput {
    /** These two limits are those within which the reads can list a directory. */
    private static final int MAX_DEPTH = 512;

    private static final int BYTES_PER_ESCAPE = 3;

    private PathInput() {}

    /** Reads a path from the field {@code name}, or from its twin that has percent-encoded bytes. */
    static TreePath parse(String prefix, String name, @Nullable String text, @Nullable String encoded) {
        String field = prefix + (encoded == null ? name : "encoded_" + name);
        if (text != null && encoded != null) {
            throw Input.invalid(field, "cannot be given together with " + name);
        }
        TreePath path = encoded == null
                ? TreePath.of(Input.text(field, text, TreePath.MAX_BYTES).getBytes(UTF_8))
                : decode(field, encoded);
        if (("/" + path.octets() + "/").contains("//")) {
            throw Input.invalid(
                    field, "must not begin or end with a slash, or have two in a row. Write it as docs/a.txt");
        }
        if (path.names().size() > MAX_DEPTH) {
            throw Input.invalid(field, "must be at most " + MAX_DEPTH + " levels deep");
        }
        return path;
    }

    /** Refuses a path that a push could not bring. A path that is only taken away is spared this, so that a bad one can be removed. */
    static void requireSafe(String field, TreePath path) {
        List<byte[]> names = path.names();
        for (int i = 0; i < names.size(); i++) {
            byte[] name = names.get(i);
            EntryCheck.ofName(name, i < names.size() - 1).ifPresent(flaw -> {
                throw Input.invalid(field, "is refused: '" + new String(name, UTF_8) + "' " + flaw);
            });
        }
    }

    private static TreePath decode(String field, String encoded) {
        String escaped = TreePath.of(Input.text(field, encoded, BYTES_PER_ESCAPE * TreePath.MAX_BYTES)
                        .getBytes(UTF_8))
                .octets();
        try {
            String octets = URLDecoder.decode(escaped.replace("+", "%2B"), ISO_8859_1);
            if (octets.length() > TreePath.MAX_BYTES || octets.contains("\0")) {
                throw Input.invalid(field, "must stand for at most " + TreePath.MAX_BYTES + " bytes, without NUL");
            }
            return new TreePath(octets);
        } catch (IllegalArgumentException e) {
            throw Input.invalid(field, "must have two hex digits after each %");
        }
    }
}
