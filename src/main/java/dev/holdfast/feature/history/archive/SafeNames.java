package dev.holdfast.feature.history.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.feature.history.TreePath;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import java.text.Normalizer;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The names of one directory of an archive. It refuses those that could make an unpacker write outside the prefix, or into a {@code .git}.
 * An adopted repository may hold any name. A backslash is an ordinary character on Unix but a separator on Windows, so a name must be safe
 * in both readings.
 */
final class SafeNames {
    private static final int MAX_PREFIX_BYTES = 1024;

    /** Windows drops spaces and dots from the end of a name, and has a short name and streams for each file. */
    private static final Pattern RESERVED =
            Pattern.compile("\\.\\.? *|(?:\\.git|git~1)[. ]*(?::.*)?", Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

    /** The characters that macOS ignores in a name. */
    private static final Pattern INVISIBLE = Pattern.compile("[\\u200c-\\u200f\\u202a-\\u202e\\u206a-\\u206f\\ufeff]");

    private static final Pattern ABSOLUTE = Pattern.compile("[/\\\\]|[A-Za-z]:[/\\\\]");

    private final Set<String> names = new HashSet<>();

    /** The parameter {@code prefix}, with one character for each byte. */
    static String prefix(@Nullable String given) {
        if (given == null || given.isEmpty()) {
            return "";
        }
        String prefix = TreePath.of(
                        Input.line("prefix", given, MAX_PREFIX_BYTES).getBytes(UTF_8))
                .octets();
        if (ABSOLUTE.matcher(prefix).lookingAt()
                || prefix.contains("\\")
                || prefix.contains("//")
                || hasReservedPart(prefix)) {
            throw Input.invalid(
                    "prefix", "must be a relative path without a backslash, an empty name, '.', '..' or '.git'");
        }
        return prefix;
    }

    /** Adds an entry's name, before which the archive has {@code lead}. Fails with {@code invalid_state} unless it is safe. */
    void require(String lead, String name, ArchiveEntry entry) {
        if (name.isEmpty()
                || name.contains("/")
                || hasReservedPart(name)
                || (!lead.isEmpty() && hasReservedPart(lead + name))
                || ABSOLUTE.matcher(entry.name()).lookingAt()) {
            throw unsafe(entry, "its name leads out of its directory, or into a .git");
        }
        if (!names.add(name)) {
            throw unsafe(entry, "its directory has this name twice");
        }
    }

    /** The path as the most lenient of Unix, macOS and Windows would compare it with others. */
    static String folded(String octets) {
        String visible = INVISIBLE.matcher(new TreePath(octets).text()).replaceAll("");
        return Normalizer.normalize(
                visible.replace('\\', '/').toUpperCase(Locale.ROOT).toLowerCase(Locale.ROOT), Normalizer.Form.NFC);
    }

    private static boolean hasReservedPart(String octets) {
        // Most names have nothing that could make them reserved.
        if (octets.chars().allMatch(c -> c < 0x80 && c != '/' && c != '\\' && c != '~') && !octets.startsWith(".")) {
            return false;
        }
        return Stream.of(folded(octets).split("/", -1)).anyMatch(RESERVED.asMatchPredicate());
    }

    static Problem unsafe(ArchiveEntry entry, String reason) {
        return ErrorCode.INVALID_STATE.because(
                "An archive with " + new TreePath(entry.name()).encoded().replace("%2F", "/")
                        + " would not be safe to unpack: " + reason + ". Ask for a path that leaves it out.");
    }
}
