package dev.holdfast.feature.history;

import dev.holdfast.platform.http.Page;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where each of the three lists of {@link Retainers} goes on. A key is that of the last item given. It is empty at a list's start,
 * and null once the list has ended.
 */
record RetainerCursor(
        @Nullable String refs,
        @Nullable PinPlace pins,
        @Nullable String log) {
    private static final String ENDED = "-";
    private static final Pattern FORM = Pattern.compile("(\\S+) (?:-|(\\d{1,18})\\.([0-9a-f]{40})) (\\S+)");

    /**
     * Pins come in groups, each by SHA: the repository's unwritten ones, those that wait in each other repository, and its written ones.
     *
     * @param group {@link #UNWRITTEN}, another repository's ID, or {@link #WRITTEN}
     */
    record PinPlace(long group, String sha) {
        static final long UNWRITTEN = 0;
        static final long WRITTEN = 999_999_999_999_999_999L;

        /** The SHA after which a group goes on, or null if it has been given. */
        @Nullable
        String in(long other) {
            if (other == group) {
                return sha;
            }
            return other > group ? "" : null;
        }

        @Override
        public String toString() {
            return group + "." + sha;
        }
    }

    static RetainerCursor parse(String key) {
        if (key.isEmpty()) {
            return new RetainerCursor("", new PinPlace(PinPlace.UNWRITTEN, ""), "");
        }
        Matcher parts = FORM.matcher(key);
        if (!parts.matches()) {
            throw Page.badCursor();
        }
        return new RetainerCursor(
                parts.group(1).equals(ENDED) ? null : parts.group(1),
                parts.group(2) == null ? null : new PinPlace(Long.parseLong(parts.group(2)), parts.group(3)),
                parts.group(4).equals(ENDED) ? null : parts.group(4));
    }

    boolean hasMore() {
        return refs != null || pins != null || log != null;
    }

    /** No ref name has a space. */
    String key() {
        return String.join(
                " ", Objects.toString(refs, ENDED), Objects.toString(pins, ENDED), Objects.toString(log, ENDED));
    }
}
