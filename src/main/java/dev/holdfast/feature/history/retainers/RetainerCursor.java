package dev.holdfast.feature.history.retainers;

import dev.holdfast.platform.http.Page;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A position in each of the three lists of {@link Retainers}: the key of the last item that the client got. A key is empty at the start of
 * its list, and null once the list has ended.
 */
record RetainerCursor(
        @Nullable String refs,
        @Nullable PinPlace pins,
        @Nullable String log) {
    private static final String ENDED = "-";
    private static final Pattern FORM = Pattern.compile("(\\S+) (?:-|(\\d{1,18})\\.([0-9a-f]{40})) (\\S+)");

    /**
     * A position in the list of pins. That list is a series of groups, each sorted by SHA: first the repository's unwritten pins, then the
     * pins of each repository that waits to copy from it, and last its written pins.
     *
     * @param group {@link #UNWRITTEN}, a waiting repository's ID, or {@link #WRITTEN}
     */
    record PinPlace(long group, String sha) {
        static final long UNWRITTEN = 0;
        static final long WRITTEN = 999_999_999_999_999_999L;

        /** The SHA after which the given group continues, or null if the client already has that whole group. */
        @Nullable
        String resumeAfter(long otherGroup) {
            if (otherGroup == group) {
                return sha;
            }
            return otherGroup > group ? "" : null;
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

    /** The text that {@link #parse} reads. Spaces can separate its parts, because no ref name has one. */
    String key() {
        return String.join(
                " ", Objects.toString(refs, ENDED), Objects.toString(pins, ENDED), Objects.toString(log, ENDED));
    }
}
