package dev.holdfast.damage.seeded;

/** Fails a case at once. It is no {@link AssertionError}, which a wait would take for "not yet". */
final class BrokenRule extends RuntimeException {
    private static final long serialVersionUID = 1;

    BrokenRule(String finding) {
        super(finding);
    }

    static void unless(boolean holds, String finding) {
        if (!holds) {
            throw new BrokenRule(finding);
        }
    }

    static void unlessEqual(Object actual, Object expected, String what) {
        if (!actual.equals(expected)) {
            throw new BrokenRule("Wrong answer: " + what + " should be " + expected + ", but is " + actual);
        }
    }
}
