package dev.holdfast.store.lease;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.done;
import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static dev.holdfast.platform.async.Unis.inBackground;
import static dev.holdfast.platform.async.Unis.just;
import static dev.holdfast.platform.async.Unis.when;

import dev.holdfast.model.RepositoryId;
import dev.holdfast.platform.async.Loops;
import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.Problem;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.redis.client.Command;
import io.vertx.redis.client.Request;
import io.vertx.redis.client.Response;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The repositories' write leases, held in Redis. A lease's value is a random token and the name of the node that holds it. A lease that
 * is neither renewed nor released expires after {@link #TERM}.
 */
@Singleton
public class Leases {
    private static final Duration TERM = Duration.ofMillis(2500);

    /** How long a node keeps a lease for further batches. A lease that a batch still uses is renewed at this interval. */
    private static final Duration TENURE = Duration.ofMillis(800);

    private static final Pattern TOKEN_AND_NODE = Pattern.compile("[0-9a-f-]{36} (.+)");

    private static final String RENEW =
            "return redis.call('get', KEYS[1]) == ARGV[1] and redis.call('pexpire', KEYS[1], ARGV[2]) or 0";
    private static final String RELEASE =
            "return redis.call('get', KEYS[1]) == ARGV[1] and redis.call('del', KEYS[1]) or 0";

    private final Set<Lease> unreleased = ConcurrentHashMap.newKeySet();

    /** The leases that this node holds, and that no batch is using. */
    private final Map<RepositoryId, Lease> idle = new ConcurrentHashMap<>();

    private final RedisClient redis;
    private final Vertx vertx;
    private final MeterRegistry metrics;
    private final String self;
    private volatile boolean closed;

    @Inject
    Leases(RedisClient redis, Vertx vertx, Settings settings, MeterRegistry metrics) {
        this(redis, vertx, settings.node().name(), metrics);
    }

    Leases(RedisClient redis, Vertx vertx, String self, MeterRegistry metrics) {
        this.redis = redis;
        this.vertx = vertx;
        this.metrics = metrics;
        this.self = self;
    }

    /**
     * Tries once to take the lease, unless this node still has it. It is renewed until it is released, but for no longer than {@code
     * limit}. The caller must not ask for a lease that it is using.
     *
     * @param isUnusedBy finds out whether the node that holds the lease is not using it, in which case the lease is taken over
     */
    public Uni<Lease> take(RepositoryId repositoryId, Duration limit, Function<String, Uni<Boolean>> isUnusedBy) {
        return deferred(() -> {
            if (closed) {
                throw Cause.LEASE_UNAVAILABLE.because("This node is stopping, and takes no more leases.");
            }
            Lease kept = idle.remove(repositoryId);
            if (kept != null && kept.held()) {
                return just(kept);
            }
            Lease lease = new Lease(repositoryId);
            return lease.takeIfFree(limit)
                    .chain(taken -> taken ? just(true) : lease.takeOver(limit, isUnusedBy))
                    .map(taken -> taken ? lease : refuse());
        });
    }

    /** Releases the repository's lease if this node has it and no batch is using it. Tells whether this node is now without that lease. */
    public Uni<Boolean> releaseIfIdle(RepositoryId repositoryId) {
        Lease kept = idle.remove(repositoryId);
        return kept != null
                ? kept.release().replaceWith(true)
                : just(unreleased.stream().noneMatch(lease -> lease.repositoryId.equals(repositoryId) && lease.held()));
    }

    /** Takes, renews and releases a lease that belongs to no repository. Fails with a {@link RedisFailure} if a real lease would. */
    public Uni<Void> probe() {
        return deferred(() -> {
            Lease lease =
                    new Lease(new RepositoryId(-1 - ThreadLocalRandom.current().nextLong(Long.MAX_VALUE)));
            return Loops.each(
                    List.of(lease.takeCommand(), lease.renewCommand(), lease.releaseCommand(lease.value)), redis::send);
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

    private Uni<Response> sendToTake(Request request) {
        return send(request).onFailure().transform(this::unavailable);
    }

    private Problem unavailable(Throwable failure) {
        count("unavailable");
        return Cause.LEASE_UNAVAILABLE.because(
                failure.getMessage() + " It holds the write leases, so writes resume once that is mended.");
    }

    private Lease refuse() {
        count("held");
        throw Cause.LEASE_HELD
                .because("Another writer holds this repository's lease. Try again shortly.")
                .nothingChanged();
    }

    private void count(String result) {
        metrics.counter("holdfast.lease.attempts", "result", result).increment();
    }

    /** A lease that this node has taken. */
    public final class Lease {
        private final RepositoryId repositoryId;
        private final long takenAt = System.nanoTime();
        private final String key;
        private final String value = UUID.randomUUID() + " " + self;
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

        /** Whether the lease may still be kept for another batch. */
        public boolean inTenure() {
            return System.nanoTime() - takenAt < TENURE.toNanos();
        }

        /** Keeps the lease for this node's next batch, and releases it when {@link #TENURE} has passed. */
        public Uni<Void> keep() {
            if (!inTenure()) {
                return release();
            }
            idle.put(repositoryId, this);
            return done();
        }

        /** Releases the lease. This never fails, because a lease that cannot be released expires. */
        public Uni<Void> release() {
            unreleased.remove(this);
            heldUntil = System.nanoTime();
            // With no timer to cancel, the lease was released before, or has passed its limit and is left to expire.
            return when(vertx.cancelTimer(renewalTimer), () -> ignoringFailure(send(releaseCommand(value))));
        }

        private Uni<Boolean> takeIfFree(Duration limit) {
            long start = System.nanoTime();
            return sendToTake(takeCommand()).map(granted -> {
                if (granted != null) {
                    count("taken");
                    heldUntil = start + TERM.toNanos();
                    renewalTimer = vertx.setPeriodic(TENURE.toMillis(), timer -> renew(start + limit.toNanos()));
                    unreleased.add(this);
                }
                return granted != null;
            });
        }

        private Uni<Boolean> takeOver(Duration limit, Function<String, Uni<Boolean>> isUnusedBy) {
            return sendToTake(Request.cmd(Command.GET, key)).chain(found -> {
                if (found == null) {
                    return takeIfFree(limit);
                }
                Matcher holder = TOKEN_AND_NODE.matcher(found.toString());
                if (!holder.matches()) {
                    return just(false);
                }
                // A lease in this node's own name is one whose release was lost, or is still on its way.
                Uni<Boolean> unused = holder.group(1).equals(self) ? just(true) : isUnusedBy.apply(holder.group(1));
                return unused.chain(isUnused -> isUnused
                        ? sendToTake(releaseCommand(found.toString())).chain(() -> takeIfFree(limit))
                        : just(false));
            });
        }

        private void renew(long deadline) {
            long start = System.nanoTime();
            if (idle.remove(repositoryId, this)) {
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
            return Request.cmd(Command.SET, key, value, "NX", "PX", Long.toString(TERM.toMillis()));
        }

        private Request renewCommand() {
            return script(RENEW).arg(value).arg(TERM.toMillis());
        }

        private Request releaseCommand(String ifItHasValue) {
            return script(RELEASE).arg(ifItHasValue);
        }

        private Request script(String source) {
            return Request.cmd(Command.EVAL).arg(source).arg(1).arg(key);
        }
    }
}
