package dev.holdfast.campaign;

import java.util.List;

/**
 * One call and its answer. Times are by {@link System#nanoTime}.
 *
 * @param subject a ref, an owner or a name
 * @param from the value that a write expected, or what a rename's answer must keep
 * @param value what was written, pinned or seen
 */
record Call(
        Kind kind,
        long repository,
        String subject,
        String from,
        String value,
        Result result,
        String detail,
        long start,
        long end) {
    static final String NO_REF = "0".repeat(40);

    enum Kind {
        /** A compare-and-set of one ref, by push or by ref transaction. No value is written to a ref twice. */
        WRITE,
        READ_REF,
        /** Two refs that are only ever written together: {@code from} and {@code value} are what one read saw of them. */
        READ_TWINS,
        /** Each has an owner of its own. */
        PIN,
        RELEASE,
        READ_COMMIT,
        /** One send of a commit to the journal, a branch that all clients share. The subject is its idempotency key, and its message. */
        COMMIT,
        /** Not a call: a commit that the journal has at the end, with its message as the subject. */
        JOURNAL_ENTRY,
        HOUSEKEEP,
        CREATE,
        RENAME,
        /** The refs of a repository that was just created under the name of a deleted one. */
        READ_SUCCESSOR,
        DELETE,
        /** If it succeeded, the repository is the new fork. {@code from} is its parent. */
        FORK,
        /** A commit that a fork's branch had when the fork was made. */
        READ_INHERITED,
        /** A commit of a fork's parent that no branch or tag ever reached. */
        READ_FOREIGN,
        UNDELETE,
        /** The value is the ID of its job. */
        PURGE,
        /** Not a call: the time during which two of the three nodes were stopped. */
        MINORITY,
        /** Not a call: the time from silent damage to a node's replica until it had healed. */
        DAMAGE,
        /** Not a call: a node's replica had damaged files after it was verified. */
        DAMAGE_LEFT
    }

    enum Result {
        OK,
        /** A pin that is pending or failed. */
        PROMISED,
        /** It is certain that nothing was changed. */
        REFUSED,
        /** It may take effect, now or at any later time. */
        UNKNOWN,
        NO_COMMIT,
        NO_REPOSITORY,
        /** A success with other content than was written. */
        GARBLED,
        /** A 500 that is not {@code corrupt}, or an answer that makes no sense. */
        BROKEN
    }

    /** Whether a client made it, and it is the only record of that. */
    boolean isOperation() {
        return !List.of(Kind.READ_TWINS, Kind.JOURNAL_ENTRY, Kind.MINORITY, Kind.DAMAGE, Kind.DAMAGE_LEFT)
                .contains(kind);
    }

    boolean is(Kind wanted, Result... results) {
        return kind == wanted && (results.length == 0 || List.of(results).contains(result));
    }

    @Override
    public String toString() {
        return "%.3f..%.3f %s repository=%d %s %s -> %s: %s %s"
                .formatted(
                        start / 1e9,
                        end / 1e9,
                        kind,
                        repository,
                        subject,
                        from,
                        value,
                        result,
                        detail.replace('\n', ' '));
    }
}
