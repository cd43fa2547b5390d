package dev.holdfast.platform.http;

import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Input;
import dev.holdfast.platform.errors.Problem;
import dev.holdfast.platform.limits.MemoryBudget;
import dev.holdfast.platform.limits.MemoryClaim;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;

/** The collector of one request's body in memory. A large body counts against the memory budget, and has a minute to arrive. */
final class BodyCollector {
    static final int MAX_BYTES = 4 << 20;

    private static final int SMALL_BYTES = 16 << 10;
    /** An arriving body claims twice its size, because the buffer grows by doubling. So a stalled client holds little memory. */
    private static final int ARRIVING_COPIES = 2;
    /** A complete body claims this multiple of its size, for parsing it and working on it. */
    private static final int PARSED_COPIES = 8;

    private static final Duration DEADLINE = Duration.ofMinutes(1);

    private final Buffer body = Buffer.buffer();
    private final RoutingContext context;
    private final MemoryClaim memory;
    private final UniEmitter<? super Buffer> emitter;
    private boolean large;

    private BodyCollector(RoutingContext context, MemoryClaim memory, UniEmitter<? super Buffer> emitter) {
        this.context = context;
        this.memory = memory;
        this.emitter = emitter;
    }

    static Uni<Buffer> collect(RoutingContext context, MemoryBudget budget) {
        return Uni.createFrom().emitter(emitter -> new BodyCollector(context, budget.claim(), emitter).start());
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
                .endHandler(end -> finish())
                .resume();
    }

    private void take(Buffer chunk) {
        int length = body.length() + chunk.length();
        if (length > MAX_BYTES) {
            refuse(tooLarge());
        } else if (length > SMALL_BYTES && !claimMemory(chunk.length())) {
            refuse(noMemory());
        } else {
            body.appendBuffer(chunk);
        }
    }

    private void finish() {
        if (large && !memory.tryTake((long) (PARSED_COPIES - ARRIVING_COPIES) * body.length())) {
            emitter.fail(noMemory());
        } else {
            emitter.complete(body);
        }
    }

    private boolean claimMemory(int bytes) {
        if (context.response().closed()) {
            return false;
        }
        if (!large) {
            large = true;
            long timer = context.vertx().setTimer(DEADLINE.toMillis(), late -> refuseIfIncomplete());
            RequestEnd.whenOver(context, () -> {
                context.vertx().cancelTimer(timer);
                memory.close();
            });
        }
        return memory.tryTake((long) ARRIVING_COPIES * bytes);
    }

    private static Problem noMemory() {
        return Cause.RESOURCE_EXHAUSTED.because("Other work has the memory that this body needs. Try again shortly.");
    }

    private void refuseIfIncomplete() {
        if (!context.request().isEnded()) {
            refuse(Input.invalid("body", "must arrive within a minute"));
        }
    }

    private void refuse(Problem problem) {
        context.request().handler(discarded -> {}).endHandler(end -> {});
        emitter.fail(problem);
    }
}
