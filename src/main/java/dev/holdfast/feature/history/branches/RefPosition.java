package dev.holdfast.feature.history.branches;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.model.EnumLabels;
import dev.holdfast.platform.http.Page;
import java.util.Arrays;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A place in a list of branches or tags. As in Git, later dates come first, and equal dates are in the byte order of the names. A place
 * does not depend on any other ref, so a cursor neither loses nor repeats a ref that has not moved.
 *
 * @param date unsigned seconds. It is 0 throughout a list by name
 * @param name the ref's full name
 */
record RefPosition(long date, String name) implements Comparable<RefPosition> {
    private static final Pattern KEY = Pattern.compile("([a-z]+):(-?\\d{1,19}):(.*)", Pattern.DOTALL);

    /** Reads what {@link #key} wrote for the same query. */
    static RefPosition parse(String key, RefQuery query) {
        Matcher parts = KEY.matcher(key);
        if (!parts.matches() || !parts.group(1).equals(EnumLabels.of(query.order()))) {
            throw Page.badCursor();
        }
        try {
            return new RefPosition(
                    Long.parseLong(parts.group(2)),
                    query.prefix() + new String(Base64.getUrlDecoder().decode(parts.group(3)), UTF_8));
        } catch (IllegalArgumentException forged) {
            throw Page.badCursor();
        }
    }

    /** The key of a cursor. It leaves the prefix out, because the URL has that already and must stay short. The name is encoded, because it may hold control characters. */
    String key(RefQuery query) {
        return EnumLabels.of(query.order()) + ":" + date + ":"
                + Base64.getUrlEncoder()
                        .withoutPadding()
                        .encodeToString(name.substring(query.prefix().length()).getBytes(UTF_8));
    }

    @Override
    public int compareTo(RefPosition other) {
        return date != other.date
                ? Long.compareUnsigned(other.date, date)
                : Arrays.compareUnsigned(name.getBytes(UTF_8), other.name.getBytes(UTF_8));
    }
}
