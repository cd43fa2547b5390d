package dev.holdfast.feature.git.fetch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.harness.Unchecked;
import dev.holdfast.platform.limits.MemoryBudget;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A cache with room for two answers. */
class CloneCacheTest {
    private static final int SIZE = 40_000;

    private final MemoryBudget memory = new MemoryBudget(1 << 20);
    private final CloneCache cache = new CloneCache(memory, new SimpleMeterRegistry(), 100_000);
    private final List<String> madeAfresh = new ArrayList<>();

    @Test
    void anyNumberOfClientsReadOneAnswerAtOnce() {
        ask("a", () -> {});

        ask("a", () -> ask("a", () -> ask("a", () -> {})));

        assertThat(madeAfresh).containsExactly("a");
    }

    @Test
    void slowClientsHoldNoMoreThanTheCacheDoes() {
        Runnable third = () -> Collections.nCopies(10, "c").forEach(request -> ask(request, () -> {}));
        ask("a", () -> {});
        ask("b", () -> {});
        madeAfresh.clear();

        ask("a", () -> ask("b", third));
        assertThat(madeAfresh).hasSize(10);

        madeAfresh.clear();
        third.run();
        assertThat(madeAfresh).hasSizeLessThan(10);
    }

    @Test
    void otherWorkTakesTheCachesMemoryUnlessAClientStillReadsIt() {
        CloneCache large = new CloneCache(memory, new SimpleMeterRegistry(), memory.capacity());
        CloneCache.Key key = new CloneCache.Key("refs", "main", null, true, "a");
        Unchecked.run(() ->
                large.answer(key, () -> true, OutputStream.nullOutputStream(), out -> out.write(new byte[400_000])));
        assertThat(memory.claimed()).isGreaterThan(300_000);
        List<Boolean> takenWhileRead = new ArrayList<>();
        OutputStream slowClient = new ByteArrayOutputStream() {
            @Override
            public void write(byte[] bytes) {
                takenWhileRead.add(memory.claim().tryTake(memory.capacity()));
            }
        };

        Unchecked.run(() -> large.answer(key, () -> true, slowClient, out -> {}));

        assertThat(takenWhileRead).containsOnly(false);
        assertThat(memory.claimed()).isZero();
    }

    /** The client is slow: {@code meanwhile} happens while it takes the answer. */
    private void ask(String request, Runnable meanwhile) {
        ByteArrayOutputStream client = new ByteArrayOutputStream() {
            @Override
            public synchronized void write(byte[] bytes, int offset, int length) {
                meanwhile.run();
                super.write(bytes, offset, length);
            }
        };
        CloneCache.Key key = new CloneCache.Key("refs", "main", null, true, request);
        Unchecked.run(() -> cache.answer(key, () -> true, client, out -> {
            madeAfresh.add(request);
            out.write(new byte[SIZE]);
        }));
        assertThat(client.size()).isEqualTo(SIZE);
    }
}
