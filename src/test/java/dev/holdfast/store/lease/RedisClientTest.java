package dev.holdfast.store.lease;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.impl.ContextInternal;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The deadline for an answer from Redis. */
class RedisClientTest {
    private static final Duration DEADLINE = Duration.ofMillis(80);
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Vertx vertx = Vertx.vertx();

    @AfterEach
    void close() {
        vertx.close();
    }

    @Test
    void anAnswerThatNeverComesIsATimeOut() {
        assertThat(waitFor(answer -> {}))
                .failsWithin(PATIENCE)
                .withThrowableOfType(ExecutionException.class)
                .withCauseInstanceOf(TimeoutException.class);
    }

    @Test
    void aRefusalIsPassedOn() {
        assertThat(waitFor(answer -> answer.fail("READONLY")))
                .failsWithin(PATIENCE)
                .withThrowableThat()
                .withMessageContaining("READONLY");
    }

    @Test
    void aPauseOfThisNodeIsNotBlamedOnRedis() {
        CompletionStage<String> result = waitFor(answer -> {
            // The pause: the event loop stands still for longer than the deadline.
            LockSupport.parkNanos(DEADLINE.multipliedBy(2).toNanos());
            vertx.setTimer(1, timer -> answer.complete("PONG"));
        });

        assertThat(result).succeedsWithin(PATIENCE).isEqualTo("PONG");
    }

    /** Starts to wait on an event loop, where {@code redis} then has its turn. */
    private CompletionStage<String> waitFor(Consumer<Promise<String>> redis) {
        ContextInternal loop = (ContextInternal) vertx.getOrCreateContext();
        return Future.<String>future(result -> loop.runOnContext(ignored -> {
                    Promise<String> answer = loop.promise();
                    RedisClient.within(DEADLINE, answer.future()).onComplete(result);
                    redis.accept(answer);
                }))
                .toCompletionStage();
    }
}
