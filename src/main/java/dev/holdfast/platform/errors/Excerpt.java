package dev.holdfast.platform.errors;

/** A shortened form of text whose length is not under Holdfast's control. */
public final class Excerpt {
    private Excerpt() {}

    /** At most {@code limit} code points. The middle is left out, because a message begins with its cause and ends with its remedy. */
    public static String of(String text, int limit) {
        if (text.codePointCount(0, text.length()) <= limit) {
            return text;
        }
        int half = (limit - 1) / 2;
        return text.substring(0, text.offsetByCodePoints(0, half)) + "…"
                + text.substring(text.offsetByCodePoints(text.length(), -half));
    }
}
