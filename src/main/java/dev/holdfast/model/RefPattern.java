package dev.holdfast.model;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;

/** A pattern for the full names of refs, in which {@code *} matches anything, slashes too. */
public record RefPattern(@JsonValue String value) {
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    public RefPattern {}

    /** Takes each piece between stars where it first occurs, so it never backtracks. */
    public boolean matches(String name) {
        int firstStar = value.indexOf('*');
        if (firstStar < 0 || !name.regionMatches(0, value, 0, firstStar)) {
            return name.equals(value);
        }
        String[] pieces = value.split("\\*", -1);
        int position = pieces[0].length();
        for (int i = 1; i < pieces.length - 1; i++) {
            position = name.indexOf(pieces[i], position);
            if (position < 0) {
                return false;
            }
            position += pieces[i].length();
        }
        String last = pieces[pieces.length - 1];
        return name.length() - last.length() >= position && name.endsWith(last);
    }

    @Override
    public String toString() {
        return value;
    }
}
