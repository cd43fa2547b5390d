package dev.holdfast.store.lease;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.errors.Cause;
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

/** Takes, renews and releases leases. A holder that dies loses its lease within {@link #TERM}. */
@Singleton
public class Leases {
    private static final Duration TERM = Duration.ofMillis(2500);
    /** How long batches that follow each other share one holding. */
    private static final Duration TENURE = Duration.ofMillis(250);

    private static final String RENEW =
            "return redis.call('get', KEYS[1]) == ARGV[1] and redis.call('pexpire', KEYS[1], ARGV[2]) or 0";
    private static final String RELEASE =
            "return redis.call('get', KEYS[1]) == ARGV[1] and redis.call('del', KEYS[1]) or 0";

    private final Set<Lease> outstanding = ConcurrentHashMap.newKeySet();
    private final Map<RepositoryId, Lease> handedOn = new ConcurrentHashMap<>();
    private final RedisClient redis;
    private final Vertx vertx;
    private final MeterRegistry metrics;
    private volatile boolean closed;

    Leases(RedisClient redis, Vertx vertx, MeterRegistry metrics) {
        this.redis = redis;
        this.vertx = vertx;
        this.metrics = metrics;
    }

    /** Tries once. The lease is renewed until it is released, and for no longer than {@code limit}. */
    public Uni<Lease> take(RepositoryId repositoryId, Duration limit) {
        return deferred(() -> {
            if (closed) {
                return Cause.LEASE_UNAVAILABLE
                        .because("This node is stopping, and takes no more leases.")
                        .uni();
            }
            Lease inherited = handedOn.remove(repositoryId);
            return inherited != null && inherited.held() ? just(inherited) : new Lease(repositoryId).take(limit);
        });
    }

    /** Takes, renews and releases a lease of no repository. It fails as a {@link RedisFailure} if a real one would. */
    public Uni<Void> rehearse() {
        return deferred(() -> {
            Lease lease =
                    new Lease(new RepositoryId(-1 - ThreadLocalRandom.current().nextLong(Long.MAX_VALUE)));
            return Loops.each(List.of(lease.taking(), lease.renewing(), lease.script(RELEASE)), redis::send);
        });
    }

    /** Releases the leases that are still held, so that other nodes need not wait them out, and takes no more. */
    public Uni<Void> close() {
        closed = true;
        return Loops.each(List.copyOf(outstanding), Lease::release);
    }

    private Uni<Response> send(Request request) {
        return redis.send(request).onFailure().invoke(redis::log);
    }

    private void count(String result) {
        metrics.counter("holdfast.lease.attempts", "result", result).increment();
    }

    /** One holding of a repository's lease. */
    public final class Lease {
        private final RepositoryId repositoryId;
        private final long takenAt = System.nanoTime();
        private final String key;
        private final String token = UUID.randomUUID().toString();
        private volatile long heldUntil;
        private volatile long renewal;

        private Lease(RepositoryId repositoryId) {
            this.repositoryId = repositoryId;
            this.key = "holdfast:lease:repository:" + repositoryId;
        }

        /** By this process's clock, counted from before each request was sent. */
        public boolean held() {
            return heldUntil - System.nanoTime() > 0;
        }

        /** Leaves it for this node's next batch, which is waiting, unless it has been held for its tenure. */
        public Uni<Void> handOn() {
            if (System.nanoTime() - takenAt > TENURE.toNanos()) {
                return release();
            }
            handedOn.put(repositoryId, this);
            return done();
        }

        /** Never fails: a lease that cannot be released runs out. */
        public Uni<Void> release() {
            outstanding.remove(this);
            heldUntil = System.nanoTime();
            if (!vertx.cancelTimer(renewal)) {
                return done();
            }
            return send(script(RELEASE)).replaceWithVoid().onFailure().recoverWithNull();
        }

        private Uni<Lease> take(Duration limit) {
            long start = System.nanoTime();
            return send(taking())
                    .onFailure()
                    .transform(failure -> {
                        count("unavailable");
                        return Cause.LEASE_UNAVAILABLE.because(failure.getMessage()
                                + " It holds the write leases, so writes resume once that is mended.");
                    })
                    .chain(granted -> {
                        count(granted == null ? "held" : "taken");
                        if (granted == null) {
                            return Cause.LEASE_HELD
                                    .because("Another writer holds this repository's lease. Try again shortly.")
                                    .nothingChanged()
                                    .uni();
                        }
                        heldUntil = start + TERM.toNanos();
                        renewal = vertx.setPeriodic(TERM.toMillis() / 3, timer -> renew(start + limit.toNanos()));
                        outstanding.add(this);
                        return just(this);
                    });
        }

        private void renew(long deadline) {
            long start = System.nanoTime();
            if (handedOn.remove(repositoryId, this)) {
                // The batch that it was left for never came.
                release().subscribe().with(released -> {});
                return;
            }
            if (deadline - start < 0) {
                vertx.cancelTimer(renewal);
                return;
            }
            send(renewing())
                    .subscribe()
                    .with(
                            renewed -> heldUntil = renewed.toInteger() == 1 ? start + TERM.toNanos() : start,
                            failure -> {});
        }

        private Request taking() {
            return Request.cmd(Command.SET)
                    .arg(key)
                    .arg(token)
                    .arg("NX")
                    .arg("PX")
                    .arg(TERM.toMillis());
        }

        private Request renewing() {
            return script(RENEW).arg(TERM.toMillis());
        }

        private Request script(String source) {
            return Request.cmd(Command.EVAL).arg(source).arg(1).arg(key).arg(token);
        }
    }
}
