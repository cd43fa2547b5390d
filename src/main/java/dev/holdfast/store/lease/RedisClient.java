package dev.holdfast.store.lease;

import static dev.holdfast.platform.async.Unis.fromFuture;
import static dev.holdfast.platform.async.Unis.ignoringFailure;

import dev.holdfast.platform.logging.RateLimitedLog;
import io.quarkus.scheduler.Scheduled;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.impl.ContextInternal;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Redis;
import io.vertx.redis.client.RedisOptions;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * The connection to Redis, which follows the address when it moves to another server. Vert.x's pool keeps a connection for good, even to
 * a server that is frozen or has become a replica, and cannot be told to drop it. So after any failure the whole pool is replaced.
 * Thread-safe.
 */
@Singleton
class RedisClient {
    private static final Duration DEADLINE = Duration.ofSeconds(2);

    /** How many timers {@link #within} uses. */
    private static final int PARTS_OF_DEADLINE = 8;

    /** A pool is kept at least this long, so that an outage does not cost a new pool for every command. */
    private static final Duration MIN_POOL_AGE = Duration.ofMillis(500);

    /** The default pool of 6 connections and 24 waiters fails requests under modest load. */
    private static final int CONNECTIONS = 16;

    private static final int MAX_WAITING = 4096;

    private final RateLimitedLog quiet = new RateLimitedLog(RedisClient.class);
    private final Vertx vertx;
    private final RedisOptions options;
    private volatile Pool pool;

    private record Pool(Redis redis, int number, long createdAt) {}

    RedisClient(Vertx vertx, RedisOptions options) {
        this.vertx = vertx;
        this.options = options;
        this.pool = create(0);
    }

    /**
     * Sends a command, or fails with a {@link RedisFailure}. A command that Redis refused has had no effect. So it is sent once more if
     * the pool has been replaced, because the address may lead to a new master by now.
     */
    Uni<Response> send(Request request) {
        Uni<Response> answer = fromFuture(() -> {
            Pool first = pool;
            return send(first, request)
                    .recover(failure -> failure instanceof Response && !first.equals(pool)
                            ? send(pool, request)
                            : Future.failedFuture(failure));
        });
        return answer.onFailure().transform(RedisFailure::new);
    }

    void log(Throwable failure) {
        quiet.warn("failure", () -> String.valueOf(failure.getMessage()));
    }

    /** Finds dead connections before a write has to. */
    @Scheduled(every = "1s")
    Uni<Void> ping() {
        return ignoringFailure(send(Request.cmd(Command.PING)).onFailure().invoke(this::log));
    }

    private Future<Response> send(Pool through, Request request) {
        return within(DEADLINE, through.redis().send(request)).andThen(result -> {
            if (result.failed()) {
                replace(through);
            }
        });
    }

    /**
     * Waits for the answer in parts, one timer after the other. A pause of this node, such as a long garbage collection, then uses up
     * only one part, and is not blamed on Redis.
     */
    static <T> Future<T> within(Duration deadline, Future<T> answer) {
        return withinParts(PARTS_OF_DEADLINE, deadline, answer);
    }

    private static <T> Future<T> withinParts(int left, Duration deadline, Future<T> answer) {
        if (left == 0) {
            return Future.failedFuture(new TimeoutException("No answer within " + deadline.toMillis() + " ms"));
        }
        return answer.timeout(deadline.toMillis() / PARTS_OF_DEADLINE, TimeUnit.MILLISECONDS)
                .recover(failure -> answer.isComplete() ? answer : withinParts(left - 1, deadline, answer));
    }

    /** Replaces the pool. The old pool stays open until the commands under way on it have had their time. */
    private synchronized void replace(Pool failed) {
        if (failed.equals(pool) && System.nanoTime() - failed.createdAt() > MIN_POOL_AGE.toNanos()) {
            pool = create(failed.number() + 1);
            Promise<Void> never = ((ContextInternal) vertx.getOrCreateContext()).promise();
            within(DEADLINE, never.future()).onComplete(over -> failed.redis().close());
        }
    }

    /** Each new pool asks a different sentinel first, because the client would wait for a frozen sentinel forever. */
    private Pool create(int number) {
        List<String> endpoints = new ArrayList<>(options.getEndpoints());
        Collections.rotate(endpoints, -number);
        RedisOptions own = new RedisOptions(options)
                .setEndpoints(endpoints)
                .setPoolName("leases")
                .setMaxPoolSize(CONNECTIONS)
                .setMaxPoolWaiting(MAX_WAITING);
        return new Pool(Redis.createClient(vertx, own), number, System.nanoTime());
    }
}
