package dev.holdfast.peer;

import static dev.holdfast.platform.async.Unis.deferred;
import static dev.holdfast.platform.async.Unis.delay;
import static dev.holdfast.platform.async.Unis.ignoringFailure;
import static dev.holdfast.platform.async.Unis.just;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.platform.config.Settings;
import dev.holdfast.platform.errors.Blame;
import dev.holdfast.platform.errors.Cause;
import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** When the guard opens its circuit, and how it treats background work. */
class GuardedStorageTest {
    private static final int WINDOW = 8;
    private static final Duration DEADLINE = Duration.ofMillis(300);
    private static final Duration LONG = Duration.ofMinutes(1);
    private final Problem gone = Cause.UNAVAILABLE.because("Gone.").blaming(Blame.NODE);
    private final Problem full = Cause.RESOURCE_EXHAUSTED.because("Full.").blaming(Blame.NODE);

    private final FakeDisk disk = new FakeDisk();
    private GuardedStorage guarded = guard(LONG);

    @Test
    void theFourthFailureOpensACircuitThatIsNewOrHasJustClosed() {
        guarded = guard(Duration.ofMillis(50));
        for (int outage = 0; outage < 2; outage++) {
            disk.answer = gone.uni();
            ping(WINDOW / 2 - 1);
            assertThat(guarded.circuit()).isEqualTo(CircuitState.CLOSED);
            ping(1);
            await().until(() -> guarded.circuit() == CircuitState.HALF_OPEN);

            disk.answer = just(new Storage.Done());
            ping(1);
            assertThat(guarded.circuit()).isEqualTo(CircuitState.CLOSED);
        }
    }

    @Test
    void aFailingDiskOpensTheCircuitAndHoldsWorkBack() {
        AtomicInteger runs = new AtomicInteger();
        Supplier<Uni<Integer>> work = () -> just(runs.incrementAndGet());
        disk.answer = gone.uni();

        fillWindow(() -> guarded.background(work));

        assertThatThrownBy(() -> result(guarded.background(work))).matches(Problem.is(ErrorCode.CIRCUIT_OPEN));
        assertThat(runs).hasValue(0);
    }

    @Test
    void aDiskThatFailsDuringTheWorkCounts() {
        assertThatThrownBy(() -> result(guarded.background(() -> disk.answer = gone.uni())))
                .isSameAs(gone);

        assertThat(guarded.failing()).isTrue();
    }

    @Test
    void aPeersFailureDoesNotCount() {
        fillWindow(() -> guarded.background(gone::uni));

        assertThat(guarded.failing()).isFalse();
    }

    @Test
    void workOnAFullDiskLeavesTheCircuitClosed() {
        disk.answer = full.uni();

        fillWindow(() -> guarded.background(full::uni));

        assertThat(guarded.failing()).isFalse();
    }

    @Test
    void aFullDiskGetsItsWorkThoughRefusedWritesHaveOpenedTheCircuit() {
        disk.answer = full.uni();
        ping(WINDOW);

        assertThat(result(guarded.background(() -> just("removed")))).isEqualTo("removed");
        assertThat(guarded.circuit()).isEqualTo(CircuitState.OPEN);
    }

    @Test
    void workMayOutlastTheDeadlineOfACall() {
        assertThat(result(
                        guarded.background(() -> delay(DEADLINE.multipliedBy(2)).replaceWith("done"))))
                .isEqualTo("done");
    }

    @Test
    void workHoldsNeitherTheTrialCallNorThePermit() {
        guarded = guard(Duration.ofMillis(50));
        disk.answer = gone.uni();
        ping(WINDOW);
        await().until(() -> guarded.circuit() == CircuitState.HALF_OPEN);
        disk.answer = just(new Storage.Done());

        Storage.Done callDuringTheWork = result(guarded.background(() -> guarded.call(new PingHandler.Ping())));

        assertThat(callDuringTheWork).isNotNull();
        assertThat(guarded.circuit()).isEqualTo(CircuitState.CLOSED);
    }

    private GuardedStorage guard(Duration openFor) {
        return new GuardedStorage(
                "a", disk, new Settings.Storage(DEADLINE, 1, 1, DEADLINE, openFor, 0, 0), new SimpleMeterRegistry());
    }

    private void ping(int times) {
        for (int i = 0; i < times; i++) {
            result(ignoringFailure(guarded.call(new PingHandler.Ping())));
        }
    }

    private static void fillWindow(Supplier<Uni<?>> step) {
        for (int i = 0; i < WINDOW; i++) {
            result(ignoringFailure(step.get()));
        }
    }

    private static <T> T result(Uni<T> step) {
        return step.await().atMost(LONG);
    }

    private static final class FakeDisk implements Storage {
        volatile Uni<Object> answer = just(new Done());

        @Override
        public <T> Uni<T> call(Call<T> call) {
            return deferred(() -> answer).map(DeclaredTypes.answerOf(call)::cast);
        }

        @Override
        public Uni<Multi<Buffer>> open(Transfer transfer, Multi<Buffer> input) {
            throw new UnsupportedOperationException();
        }
    }
}
