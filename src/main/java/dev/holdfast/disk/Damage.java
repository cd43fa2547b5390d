package dev.holdfast.disk;

import dev.holdfast.model.ReplicaState;
import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;

/** The failure that reports a replica on this node as missing, corrupt or ahead. */
public final class Damage extends Problem {
    private final ReplicaState state;

    public Damage(ReplicaState state, RepositoryId id, String finding) {
        super(
                state == ReplicaState.CORRUPT ? ErrorCode.CORRUPT : ErrorCode.UNAVAILABLE,
                "A replica of repository " + id + " is " + state.label() + ": " + finding + ". See docs/recovery.md.");
        this.state = state;
    }

    /** A replica that is ahead of the database. */
    public static Damage neverIssued(RepositoryId id, long generation) {
        String finding = "it holds a generation " + generation + " that the database never issued, as after a restore";
        return new Damage(ReplicaState.AHEAD, id, finding);
    }

    public ReplicaState state() {
        return state;
    }
}
