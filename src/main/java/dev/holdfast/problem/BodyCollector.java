package dev.holdfast.problem;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Gathers one body in memory. Those that are not small share a budget, and have a minute to arrive. */
final class BodyCollector {
    static final int MAX_BYTES = 4 << 20;

    private static final int SMALL_BYTES = 16 << 10;
    private static final Duration DEADLINE = Duration.ofMinutes(1);

    private final Buffer body = Buffer.buffer();
    private final RoutingContext context;
    private final AtomicLong held;
    private final UniEmitter<? super Buffer> emitter;
    private int charged;

    private BodyCollector(RoutingContext context, AtomicLong held, UniEmitter<? super Buffer> emitter) {
        this.context = context;
        this.held = held;
        this.emitter = emitter;
    }

    /** {@code held} counts the bytes of all the node's requests. */
    static Uni<Buffer> collect(RoutingContext context, AtomicLong held) {
        return Uni.createFrom().emitter(emitter -> new BodyCollector(context, held, emitter).start());
    }

    static Problem tooLarge() {
        return ErrorCode.TOO_LARGE.because("The body must be at most 4 MiB. Send it in several requests.");
    }

    private void start() {
        HttpServerRequest request = context.request();
        if (request.headers().contains("Expect", "100-continue", true)) {
            request.response().writeContinue();
        }
        request.handler(this::take)
                .exceptionHandler(failure -> emitter.fail(Input.invalid("body", "was cut off")))
                .endHandler(end -> emitter.complete(body))
                .resume();
    }

    private void take(Buffer chunk) {
        int length = body.length() + chunk.length();
        if (length > MAX_BYTES) {
            refuse(tooLarge());
        } else if (length > SMALL_BYTES && !charge(chunk.length())) {
            refuse(Cause.RESOURCE_EXHAUSTED.because(
                    "This node holds as many large bodies as its memory allows. Try again shortly."));
        } else {
            body.appendBuffer(chunk);
        }
    }

    private boolean charge(int bytes) {
        // Parsing a body takes several times its size.
        long budget = Math.max(MAX_BYTES, Runtime.getRuntime().maxMemory() / 32);
        if (held.addAndGet(bytes) > budget || context.response().closed()) {
            held.addAndGet(-bytes);
            return false;
        }
        if (charged == 0) {
            long timer = context.vertx().setTimer(DEADLINE.toMillis(), late -> giveUp());
            Entrance.whenOver(context, () -> {
                context.vertx().cancelTimer(timer);
                held.addAndGet(-charged);
            });
        }
        charged += bytes;
        return true;
    }

    private void giveUp() {
        if (!context.request().isEnded()) {
            refuse(Input.invalid("body", "must arrive within a minute"));
        }
    }

    private void refuse(Problem problem) {
        context.request().handler(discarded -> {});
        emitter.fail(problem);
    }
}
