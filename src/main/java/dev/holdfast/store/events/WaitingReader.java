package dev.holdfast.store.events;

import dev.holdfast.platform.logging.RequestId;
import dev.holdfast.store.events.EventFeed.Slice;
import dev.holdfast.store.events.EventWaiters.Pace;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One call of {@link EventWaiters#await}. Its position moves past the events that it does not want. */
final class WaitingReader {
    final EventFilter filter;
    final int limit;
    final Pace pace;
    volatile long position;

    private final long deadline;
    private final UniEmitter<? super Slice> answer;
    private final @Nullable Context context = Vertx.currentContext();
    private volatile boolean gone;

    WaitingReader(
            long after, EventFilter filter, int limit, Duration wait, Pace pace, UniEmitter<? super Slice> answer) {
        this.position = after;
        this.filter = filter;
        this.limit = limit;
        this.pace = pace;
        this.deadline = System.nanoTime() + wait.toNanos();
        this.answer = answer;
    }

    boolean overdue() {
        return deadline - System.nanoTime() <= 0;
    }

    /** Whether the reader has been answered, or has cancelled. */
    boolean gone() {
        return gone;
    }

    void leave() {
        gone = true;
    }

    void answer(Slice slice) {
        RequestId.runOn(context, () -> answer.complete(slice));
    }

    void fail(Throwable failure) {
        RequestId.runOn(context, () -> answer.fail(failure));
    }
}
