package dev.holdfast.platform.http;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import io.vertx.ext.web.RoutingContext;
import jakarta.inject.Singleton;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The count of requests in flight, which also turns new requests away as the node stops. Peers are admitted for longer than clients,
 * because a request in flight may need a peer to call back.
 */
@Singleton
public class RequestAdmission {
    private final AtomicInteger requests = new AtomicInteger();
    private final AtomicInteger latePeerCalls = new AtomicInteger();
    private volatile State state = State.OPEN;

    /** The stages of stopping, in order. */
    public enum State {
        OPEN,
        /** The node reports that it is not ready, but still serves the clients that have not noticed. */
        LEAVING,
        PEERS_ONLY,
        CLOSED
    }

    public State state() {
        return state;
    }

    public boolean admitsClients() {
        return state.compareTo(State.PEERS_ONLY) < 0;
    }

    public void moveTo(State next) {
        state = next;
    }

    /** The requests in flight that came while clients were admitted. */
    public int requests() {
        return requests.get();
    }

    /** The peers' calls in flight that came after clients were no longer admitted. */
    public int latePeerCalls() {
        return latePeerCalls.get();
    }

    /** Tells whether the request may go on. If so, it is counted until its answer ends or its connection does. */
    public boolean admit(RoutingContext context, boolean peer) {
        AtomicInteger count = peer && state.compareTo(State.PEERS_ONLY) >= 0 ? latePeerCalls : requests;
        // Count first, then read the state. A stopping node sets the state first and then reads the count, so it misses
        // no request.
        count.incrementAndGet();
        State now = state;
        if (now != State.OPEN) {
            context.response().putHeader("Connection", "close");
        }
        if (now.compareTo(peer ? State.CLOSED : State.PEERS_ONLY) >= 0) {
            count.decrementAndGet();
            return false;
        }
        RequestEnd.whenOver(context, count::decrementAndGet);
        return true;
    }

    /** What a request that was not admitted is told. */
    public static Problem refusal() {
        return Cause.UNAVAILABLE.because("This node is stopping, and has changed nothing. Try again on another.");
    }
}
