package dev.holdfast.campaign;

import java.util.List;
import java.util.regex.Pattern;

/**
 * One call and its answer. A call with an idempotency key spans its sends, up to the first that was acknowledged. Times are by {@link System#nanoTime}.
 *
 * @param subject a ref, an owner, a key or a name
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

    private static final Pattern UNPRINTABLE = Pattern.compile("\\P{Print}");

    enum Role {
        WRITE,
        READ,
        /** A request that changes no repository's content or name, a part of a call, or something that the campaign saw or did. */
        OTHER
    }

    enum Kind {
        /** A compare-and-set of one ref. No value is written to a ref twice. */
        PUSH(Role.WRITE),
        /** As {@link #PUSH}, by a ref transaction. */
        TRANSACT(Role.WRITE),
        /**
         * A ref transaction that fast-forwards a protected ref from any value. {@code from} is the new commit's parent, which the ref has
         * had. The ref never goes back, so that is the only value from which the move is a fast-forward.
         */
        FAST_FORWARD(Role.WRITE),
        /** An attempt to move a protected ref to an unrelated commit, or to delete it. */
        FORCE(Role.WRITE),
        /** The rule that a ref, which exists, may be neither forced nor deleted. It is never lifted. */
        RULE(Role.WRITE),
        READ_REF(Role.READ),
        /** Two refs that are only ever written together: {@code from} and {@code value} are what one read saw of them. */
        READ_TWINS(Role.OTHER),
        /** Each has an owner of its own. */
        PIN(Role.WRITE),
        RELEASE(Role.WRITE),
        /** A read of a commit or of its file, or a fetch of it. The subject says which. */
        READ_COMMIT(Role.READ),
        /** One of the requests of a call that has an idempotency key, the subject. {@code from} is the status, and the value the body. */
        SEND(Role.OTHER),
        /** A commit to the journal, a branch that all clients share. The subject is its key, its message and the text of its file. */
        COMMIT(Role.WRITE),
        /** The commit that begins a topic branch, which is then merged. */
        BEGIN_TOPIC(Role.WRITE),
        /** As {@link #COMMIT}, by a merge of a topic branch. {@code from} is the method. */
        MERGE(Role.WRITE),
        DELETE_TOPIC(Role.WRITE),
        /** A commit on the journal's first-parent line at the end. The subject is its message, and {@code from} the blobs that it put. */
        JOURNAL_ENTRY(Role.OTHER),
        HOUSEKEEP(Role.OTHER),
        CREATE(Role.WRITE),
        RENAME(Role.WRITE),
        /** The refs of a repository that was just created under the name of a deleted one. */
        READ_SUCCESSOR(Role.READ),
        DELETE(Role.WRITE),
        /** If it succeeded, the repository is the new fork. {@code from} is its parent. */
        FORK(Role.WRITE),
        /** A commit that a fork's branch had when the fork was made. */
        READ_INHERITED(Role.READ),
        /** A commit of a fork's parent that no branch or tag ever reached. */
        READ_FOREIGN(Role.READ),
        UNDELETE(Role.WRITE),
        /** The value is the number of disks that had the repository's directory just after it was undeleted. */
        COPIES(Role.OTHER),
        PURGE(Role.WRITE),
        /**
         * An event of the feed that matches a webhook, the subject. The value is its ID, {@code from} a digest of it, and the detail
         * the new values of the refs that it tells of.
         */
        EVENT(Role.OTHER),
        /** A request to a webhook's receiver, with the fields of its {@link #EVENT}. The result is the receiver's. */
        DELIVERY(Role.OTHER),
        /** The feed was read after {@code from}, up to the ID in the value. The webhook gets all changes of the repository's refs, unless that is 0. */
        FEED_READ(Role.OTHER),
        /** The time during which two of the three nodes were stopped. */
        MINORITY(Role.OTHER),
        /** The time from silent damage to a node's replica until it had healed. */
        DAMAGE(Role.OTHER),
        /** A node's replica had damaged files after it was verified. */
        DAMAGE_LEFT(Role.OTHER);

        final Role role;

        Kind(Role role) {
            this.role = role;
        }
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

    /** Something that the campaign has just seen. */
    static Call note(Kind kind, long repository, String subject, String from, String value, String detail) {
        long now = System.nanoTime();
        return new Call(kind, repository, subject, from, value, Result.OK, detail, now, now);
    }

    /** Whether it is a compare-and-set of the ref in its subject. */
    boolean movesRef() {
        return kind == Kind.PUSH || kind == Kind.TRANSACT || kind == Kind.FAST_FORWARD;
    }

    boolean ok() {
        return result == Result.OK;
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
                        UNPRINTABLE.matcher(detail).replaceAll(" "));
    }
}
