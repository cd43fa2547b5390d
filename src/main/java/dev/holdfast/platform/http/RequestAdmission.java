package dev.holdfast.platform.http;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import io.vertx.core.http.HttpVersion;
import io.vertx.ext.web.RoutingContext;
import jakarta.inject.Singleton;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Counts the requests in flight, and turns new ones away in steps as the node stops. Peers are admitted for longer than
 * clients, since a request in flight may need a peer to call back.
 */
@Singleton
public class RequestAdmission {
    private final AtomicInteger requests = new AtomicInteger();
    private final AtomicInteger latePeerCalls = new AtomicInteger();
    private volatile State state = State.OPEN;

    /** In the order in which they follow each other. */
    public enum State {
        OPEN,
        /** Unready, but serving whoever has not heard yet. */
        LEAVING,
        PEERS_ONLY,
        CLOSED
    }

    public State state() {
        return state;
    }

    public void moveTo(State next) {
        state = next;
    }

    /** The requests in flight that came while clients were admitted. */
    public int requests() {
        return requests.get();
    }

    public int latePeerCalls() {
        return latePeerCalls.get();
    }

    /** Tells whether the request may go on. If so, it is counted until its answer ends or its connection does. */
    public boolean admit(RoutingContext context, boolean peer) {
        AtomicInteger count = peer && state.compareTo(State.PEERS_ONLY) >= 0 ? latePeerCalls : requests;
        // Counted before the state is read, so that whoever closes and then finds none in flight has missed none.
        count.incrementAndGet();
        State now = state;
        if (now != State.OPEN && context.request().version() != HttpVersion.HTTP_2) {
            context.response().putHeader("Connection", "close");
        }
        if (now.compareTo(peer ? State.CLOSED : State.PEERS_ONLY) >= 0) {
            count.decrementAndGet();
            return false;
        }
        whenOver(context, count::decrementAndGet);
        return true;
    }

    /** Runs the step once, when the answer has ended or its connection has. */
    public static void whenOver(RoutingContext context, Runnable step) {
        if (context.response().closed() || context.response().ended()) {
            step.run();
            return;
        }
        AtomicBoolean over = new AtomicBoolean();
        context.addEndHandler(ended -> {
            if (!over.getAndSet(true)) {
                step.run();
            }
        });
    }

    /** What a request that was not admitted is told. */
    public static Problem refusal() {
        return Cause.UNAVAILABLE.because("This node is stopping, and has changed nothing. Try again on another.");
    }
}
