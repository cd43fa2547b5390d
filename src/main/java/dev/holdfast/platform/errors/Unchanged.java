package dev.holdfast.platform.errors;

/** Marks the failures after which it is certain that nothing was changed, so that another node may be tried. */
public final class Unchanged {
    private static final String FIELD = "unchanged";

    private Unchanged() {}

    public static Problem after(Problem problem) {
        return problem.with(FIELD, true);
    }

    public static boolean isCertain(Problem problem) {
        return problem.fields().containsKey(FIELD);
    }
}
