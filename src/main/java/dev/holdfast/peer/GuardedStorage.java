package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static dev.holdfast.platform.async.Unis.just;

import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.smallrye.faulttolerance.api.CircuitBreakerMaintenance;
import io.smallrye.faulttolerance.api.CircuitBreakerState;
import io.smallrye.faulttolerance.api.Guard;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import jakarta.enterprise.util.TypeLiteral;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.UUID;
import java.util.function.Supplier;
import org.eclipse.microprofile.faulttolerance.exceptions.CircuitBreakerOpenException;
import org.jboss.logging.Logger;

/**
 * One node's storage behind its guard. A call takes a permit, passes SmallRye's circuit breaker, and then has a deadline. For a
 * transfer, the guard covers only the opening.
 *
 * <p>SmallRye's bulkhead and time-out cannot do the other two jobs:
 *
 * <ul>
 *   <li>Its bulkhead always queues a {@code Uni}, and can strand one in that queue. We refuse at once, so that another node is tried.
 *       The bulkhead also lies inside the breaker, where our own overload would open or close the called node's circuit.
 *   <li>Its time-out does not cancel a {@code Uni}, so a call to a frozen node would keep its connection, and queued disk work would
 *       still run. It is also one duration for the whole guard, while each kind of call has its own deadline.
 * </ul>
 */
final class GuardedStorage implements Storage {
    private static final Logger LOG = Logger.getLogger(GuardedStorage.class);
    private static final int CALLS_IN_WINDOW = 8;
    private static final TypeLiteral<Uni<Object>> ASYNC = new TypeLiteral<>() {};

    /** A breaker's name cannot be unregistered, and a forgotten node's name can come back. So the breaker has a random name. */
    private final String breakerName = UUID.randomUUID().toString();

    private final String node;
    private final Storage storage;
    private final Settings.Storage limits;
    private final MeterRegistry metrics;
    private final Permits permits;
    private final Guard guard;
    private volatile CircuitState circuit = CircuitState.CLOSED;
    private volatile boolean failing;
    private volatile boolean lastFailureWasFullDisk;

    GuardedStorage(String node, Storage storage, Settings.Storage limits, MeterRegistry metrics) {
        this.node = node;
        this.storage = storage;
        this.limits = limits;
        this.metrics = metrics;
        this.permits = new Permits(limits.maxCalls());
        this.guard = Guard.create()
                .withCircuitBreaker()
                .name(breakerName)
                .when(Problem::blamesNode)
                .requestVolumeThreshold(CALLS_IN_WINDOW)
                .failureRatio(0.5)
                .delay(limits.circuitOpenFor().toMillis(), ChronoUnit.MILLIS)
                .onStateChange(this::circuitChanged)
                .done()
                .build();
        for (CircuitState state : CircuitState.values()) {
            Tags tags = Tags.of("node", node, "state", state.label());
            metrics.gauge("holdfast.storage.circuit", tags, this, self -> self.circuit == state ? 1 : 0);
        }
        fillWindowWithSuccesses();
    }

    @Override
    public <T> Uni<T> call(Call<T> call) {
        return guarded(storage.call(call), call.deadline(limits.timeout()));
    }

    @Override
    public Uni<Multi<Buffer>> open(Transfer transfer, Multi<Buffer> input) {
        return guarded(storage.open(transfer, input), limits.timeout());
    }

    /**
     * Runs background work on this storage's disk, if a short check of the disk passes the breaker first. The work itself runs outside
     * the breaker, so it has no deadline and never holds the trial call. It takes no permit, as each kind of job has its own limit.
     *
     * <p>If the work fails and blames a node, that node may be a peer. So the disk is checked again, and that result is what counts.
     */
    <T> Uni<T> background(Supplier<Uni<T>> work) {
        Uni<T> watched = deferred(work::get).onFailure(Problem::blamesNode).call(() -> ignoringFailure(checkDisk()));
        return checkDisk().chain(() -> watched);
    }

    /**
     * A full disk passes this check, even if refused writes have opened its circuit, because background work is what frees space. Nor
     * does the check count against a full disk, which still serves reads.
     */
    private Uni<Void> checkDisk() {
        Uni<Done> check = storage.call(new PingHandler.Ping())
                .onFailure(Problem.is(ErrorCode.RESOURCE_EXHAUSTED))
                .recoverWithNull();
        return throughBreaker(withDeadline(check, limits.timeout()))
                .onFailure(failure -> lastFailureWasFullDisk
                        && Problem.is(ErrorCode.CIRCUIT_OPEN).test(failure))
                .recoverWithNull()
                .onFailure()
                .invoke(this::recordFailure)
                .replaceWithVoid();
    }

    <T> Uni<T> bypassingBreaker(Call<T> call) {
        return withDeadline(storage.call(call), call.deadline(limits.timeout()));
    }

    CircuitState circuit() {
        return circuit;
    }

    /** Whether the node has failed since it last passed a {@link #probe}, or its circuit is still not closed. */
    boolean failing() {
        return failing || circuit != CircuitState.CLOSED;
    }

    /**
     * Succeeds if the node takes writes again.
     *
     * <p>The first ping bypasses the breaker, so that probing a full disk does not keep the circuit open for reads. The second ping
     * passes through the breaker, as the trial call that closes the circuit.
     *
     * <p>A node that is back from a planned stop was never broken. Its circuit closes at once, because the next node may be about to
     * stop.
     */
    Uni<Void> probe(boolean afterPlannedStop) {
        return withDeadline(storage.call(new PingHandler.Ping()), limits.timeout())
                .invoke(() -> {
                    if (afterPlannedStop && circuit != CircuitState.CLOSED) {
                        CircuitBreakerMaintenance.get().reset(breakerName);
                        // SmallRye does not tell its listeners of a reset.
                        circuitChanged(CircuitBreakerState.CLOSED);
                    }
                })
                .chain(() -> call(new PingHandler.Ping()))
                .invoke(() -> failing = false)
                .replaceWithVoid();
    }

    private <T> Uni<T> guarded(Uni<T> action, Duration deadline) {
        return permits.run(
                () -> throughBreaker(withDeadline(action, deadline)).onFailure().invoke(this::recordFailure),
                () -> this.<T>overloaded().onFailure().invoke(this::recordFailure));
    }

    @SuppressWarnings("unchecked") // The guard hands back the action's own item.
    private <T> Uni<T> throughBreaker(Uni<T> action) {
        return (Uni<T>) guard.get(() -> (Uni<Object>) action, ASYNC)
                .onFailure(CircuitBreakerOpenException.class)
                .transform(open -> Cause.CIRCUIT_OPEN
                        .because("The node " + node
                                + " has been failing, so calls to it are held back. Try again shortly.")
                        .retryAfter(limits.circuitOpenFor())
                        .nothingChanged());
    }

    private <T> Uni<T> withDeadline(Uni<T> action, Duration deadline) {
        return action.ifNoItem()
                .after(deadline)
                .failWith(() -> Cause.TIMEOUT
                        .because("The node " + node + " did not answer within " + deadline.toMillis()
                                + " ms, so the outcome is unknown.")
                        .blaming(Blame.NODE));
    }

    private <T> Uni<T> overloaded() {
        String detail = "Too many calls to the node " + node + " are in flight. Try again shortly.";
        return Cause.RESOURCE_EXHAUSTED.because(detail).nothingChanged().uni();
    }

    private void recordFailure(Throwable failure) {
        if (Problem.blamesNode(failure)) {
            failing = true;
            lastFailureWasFullDisk = Problem.is(ErrorCode.RESOURCE_EXHAUSTED).test(failure);
        }
        if (failure instanceof Problem problem && problem.code().status() >= 429) {
            Tags tags = Tags.of("node", node, "cause", Cause.of(problem).label());
            metrics.counter("holdfast.storage.failures", tags).increment();
        }
    }

    /**
     * SmallRye judges only a full window of calls, and a circuit that closes starts with an empty one. The failures of a short outage
     * would wait there, and open the circuit much later, when calls to the recovered node fill the window.
     */
    private void fillWindowWithSuccesses() {
        for (int call = 0; call < CALLS_IN_WINDOW; call++) {
            throughBreaker(just(new Done())).subscribe().with(done -> {}, openedMeanwhile -> {});
        }
    }

    private void circuitChanged(CircuitBreakerState state) {
        CircuitState before = circuit;
        circuit = CircuitState.valueOf(state.name());
        metrics.counter("holdfast.storage.circuit.changes", "node", node, "state", circuit.label())
                .increment();
        // During an outage the circuit flips between open and half-open every few seconds. Only its start and its end
        // get a warning.
        boolean beginsOrEnds = before == CircuitState.CLOSED || circuit == CircuitState.CLOSED;
        Logger.Level level = beginsOrEnds ? Logger.Level.WARN : Logger.Level.DEBUG;
        LOG.logf(level, "The circuit to the node %s is %s", node, circuit.label());
        if (state == CircuitBreakerState.CLOSED) {
            fillWindowWithSuccesses();
        }
    }
}
