package dev.holdfast.damage.seeded;

import java.util.List;

/** An operation failed, and said so truthfully. Whether it was allowed to fail depends on the case. */
final class Declined extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final List<String> RETRYABLE =
            List.of("unavailable", "circuit_open", "lease_held", "lease_unavailable", "timeout", "resource_exhausted");

    /** The client was told to come back later, and not that something is damaged. */
    final boolean retryable;

    private Declined(String answer, boolean retryable) {
        super(answer);
        this.retryable = retryable;
    }

    /** A broken connection, a dead job, or Git's own error line. */
    static Declined outright(String how) {
        return new Declined(how, false);
    }

    /** Any code but {@code corrupt} and the retryable ones takes damage for something else, and is a wrong answer. */
    static RuntimeException withCode(String code, String answer) {
        return code.equals("corrupt") || RETRYABLE.contains(code)
                ? new Declined(answer, RETRYABLE.contains(code))
                : new BrokenRule("Wrong answer: " + answer);
    }
}
