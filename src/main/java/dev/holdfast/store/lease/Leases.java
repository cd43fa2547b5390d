package dev.holdfast.store.lease;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static dev.holdfast.platform.async.Unis.inBackground;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** The repositories' write leases, held in Redis. A holder that dies loses its lease within {@link #TERM}. */
@Singleton
public class Leases {
    private static final Duration TERM = Duration.ofMillis(2500);
    /** How long a node may keep a lease for one batch after another, before it must let other nodes have a turn. */
    private static final Duration MAX_TURN = Duration.ofMillis(250);

    private static final String RENEW =
            "return redis.call('get', KEYS[1]) == ARGV[1] and redis.call('pexpire', KEYS[1], ARGV[2]) or 0";
    private static final String RELEASE =
            "return redis.call('get', KEYS[1]) == ARGV[1] and redis.call('del', KEYS[1]) or 0";

    private final Set<Lease> unreleased = ConcurrentHashMap.newKeySet();
    private final Map<RepositoryId, Lease> keptForNextBatch = new ConcurrentHashMap<>();
    private final RedisClient redis;
    private final Vertx vertx;
    private final MeterRegistry metrics;
    private volatile boolean closed;

    Leases(RedisClient redis, Vertx vertx, MeterRegistry metrics) {
        this.redis = redis;
        this.vertx = vertx;
        this.metrics = metrics;
    }

    /** Tries once to take the lease. It is renewed until it is released, but for no longer than {@code limit}. */
    public Uni<Lease> take(RepositoryId repositoryId, Duration limit) {
        return deferred(() -> {
            if (closed) {
                throw Cause.LEASE_UNAVAILABLE.because("This node is stopping, and takes no more leases.");
            }
            Lease kept = keptForNextBatch.remove(repositoryId);
            return kept != null && kept.held() ? just(kept) : new Lease(repositoryId).take(limit);
        });
    }

    /** Takes, renews and releases a lease that belongs to no repository. Fails with a {@link RedisFailure} if a real lease would. */
    public Uni<Void> probe() {
        return deferred(() -> {
            Lease lease =
                    new Lease(new RepositoryId(-1 - ThreadLocalRandom.current().nextLong(Long.MAX_VALUE)));
            return Loops.each(List.of(lease.takeCommand(), lease.renewCommand(), lease.script(RELEASE)), redis::send);
        });
    }

    /** Releases the leases that are still held, so that other nodes need not wait for them to expire. No lease is taken afterwards. */
    public Uni<Void> close() {
        closed = true;
        return Loops.each(List.copyOf(unreleased), Lease::release);
    }

    private Uni<Response> send(Request request) {
        return redis.send(request).onFailure().invoke(redis::log);
    }

    private Problem unavailable(Throwable failure) {
        count("unavailable");
        return Cause.LEASE_UNAVAILABLE.because(
                failure.getMessage() + " It holds the write leases, so writes resume once that is mended.");
    }

    private void count(String result) {
        metrics.counter("holdfast.lease.attempts", "result", result).increment();
    }

    /** A lease that this node has taken. */
    public final class Lease {
        private final RepositoryId repositoryId;
        private final long takenAt = System.nanoTime();
        private final String key;
        private final String token = UUID.randomUUID().toString();
        private volatile long heldUntil;
        private volatile long renewalTimer;

        private Lease(RepositoryId repositoryId) {
            this.repositoryId = repositoryId;
            this.key = "holdfast:lease:repository:" + repositoryId;
        }

        /** Whether the lease is still held, by this process's clock. The term is counted from before the request to Redis was sent. */
        public boolean held() {
            return heldUntil - System.nanoTime() > 0;
        }

        /** Keeps the lease for this node's next batch, which is already waiting. Releases it instead once {@link #MAX_TURN} has passed. */
        public Uni<Void> keepForNextBatch() {
            if (System.nanoTime() - takenAt > MAX_TURN.toNanos()) {
                return release();
            }
            keptForNextBatch.put(repositoryId, this);
            return done();
        }

        /** Releases the lease. This never fails, because a lease that cannot be released expires. */
        public Uni<Void> release() {
            unreleased.remove(this);
            heldUntil = System.nanoTime();
            // With no timer to cancel, the lease was released before, or has passed its limit and is left to expire.
            return when(vertx.cancelTimer(renewalTimer), () -> ignoringFailure(send(script(RELEASE))));
        }

        private Uni<Lease> take(Duration limit) {
            long start = System.nanoTime();
            Uni<Response> answer = send(takeCommand()).onFailure().transform(Leases.this::unavailable);
            return answer.map(granted -> {
                count(granted == null ? "held" : "taken");
                if (granted == null) {
                    String detail = "Another writer holds this repository's lease. Try again shortly.";
                    throw Cause.LEASE_HELD.because(detail).nothingChanged();
                }
                heldUntil = start + TERM.toNanos();
                renewalTimer = vertx.setPeriodic(TERM.toMillis() / 3, timer -> renew(start + limit.toNanos()));
                unreleased.add(this);
                return this;
            });
        }

        private void renew(long deadline) {
            long start = System.nanoTime();
            if (keptForNextBatch.remove(repositoryId, this)) {
                // The lease was kept for a batch that never came.
                inBackground(release());
                return;
            }
            if (deadline - start < 0) {
                vertx.cancelTimer(renewalTimer);
                return;
            }
            inBackground(send(renewCommand())
                    .invoke(renewed -> heldUntil = renewed.toInteger() == 1 ? start + TERM.toNanos() : start));
        }

        private Request takeCommand() {
            return Request.cmd(Command.SET, key, token, "NX", "PX", Long.toString(TERM.toMillis()));
        }

        private Request renewCommand() {
            return script(RENEW).arg(TERM.toMillis());
        }

        private Request script(String source) {
            return Request.cmd(Command.EVAL).arg(source).arg(1).arg(key).arg(token);
        }
    }
}
