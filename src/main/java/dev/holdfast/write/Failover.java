package dev.holdfast.write;

import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Effect;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.write.request.PrimaryCall;

/** What to do when a node that was asked to be the primary has failed with a write. */
enum Failover {
    /** Offer the write to the next node. */
    TRY_NEXT_NODE,
    /** Pass the failure on to the caller. */
    GIVE_UP,
    /** The node went silent with the write, and may have committed it. Only the caller can tell whether to send it again. */
    REPORT_UNKNOWN_OUTCOME;

    static Failover after(Problem failure, PrimaryCall<?> call) {
        if (failure.effect() == Effect.NOTHING) {
            boolean worthTrying = failure.blame() != Blame.REQUEST && anotherNodeMayDoBetter(Cause.of(failure));
            return worthTrying ? TRY_NEXT_NODE : GIVE_UP;
        }
        if (failure.blame() == Blame.NODE) {
            return call.repeatable() ? TRY_NEXT_NODE : REPORT_UNKNOWN_OUTCOME;
        }
        return GIVE_UP;
    }

    private static boolean anotherNodeMayDoBetter(Cause cause) {
        return switch (cause) {
            // The node cannot be reached, or cannot itself reach a majority.
            case UNAVAILABLE, TIMEOUT, CIRCUIT_OPEN -> true;
            // Working around an overloaded primary would only spread the overload.
            case RESOURCE_EXHAUSTED -> false;
            // Every node would find the same.
            case LEASE_HELD, LEASE_UNAVAILABLE, CONTENDED, PAUSED, CORRUPT, REFUSED -> false;
        };
    }
}
