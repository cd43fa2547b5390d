package dev.holdfast.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;

/** A pattern for the full names of refs, in which {@code *} matches anything, slashes too. */
public record RefPattern(@JsonValue String value) {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public RefPattern {}

    /** Takes each piece between stars where it first occurs, so it never backtracks. It allocates nothing. */
    public boolean matches(String name) {
        int star = value.indexOf('*');
        if (star < 0) {
            return name.equals(value);
        }
        int lastStar = value.lastIndexOf('*');
        int suffix = value.length() - lastStar - 1;
        int end = name.length() - suffix;
        if (end < star
                || !name.regionMatches(0, value, 0, star)
                || !name.regionMatches(end, value, lastStar + 1, suffix)) {
            return false;
        }
        int position = star;
        while (star < lastStar && position <= end) {
            int piece = star + 1;
            star = value.indexOf('*', piece);
            int length = star - piece;
            while (position + length <= end && !name.regionMatches(position, value, piece, length)) {
                position++;
            }
            position += length;
        }
        return position <= end;
    }

    @Override
    public String toString() {
        return value;
    }
}
