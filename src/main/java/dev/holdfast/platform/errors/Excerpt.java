package dev.holdfast.platform.errors;

/** Shortens text whose length somebody else chose. */
public final class Excerpt {
    private Excerpt() {}

    /** At most so many code points. The middle is left out, as a message begins with its cause and ends with its remedy. */
    public static String of(String text, int most) {
        if (text.codePointCount(0, text.length()) <= most) {
            return text;
        }
        int half = (most - 1) / 2;
        return text.substring(0, text.offsetByCodePoints(0, half)) + "…"
                + text.substring(text.offsetByCodePoints(text.length(), -half));
    }
}
