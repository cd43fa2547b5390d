package dev.holdfast.platform.async;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.platform.errors.ErrorCode;
import dev.holdfast.platform.errors.Problem;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.helpers.test.UniAssertSubscriber;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BatcherTest {
    /** A batch that runs until the test ends it. */
    private record Batch(List<Integer> items, UniEmitter<? super Batcher.Answers<Integer>> emitter) {
        void negateEach() {
            emitter.complete(
                    Batcher.Answers.of(items.stream().map(item -> -item).toList()));
        }
    }

    private final List<Batch> batches = new ArrayList<>();
    private final Batcher<String, Integer, Integer> batcher = new Batcher<>(
            (key, items) -> Uni.createFrom().emitter(emitter -> batches.add(new Batch(items, emitter))), item -> item);

    @Test
    void theNextBatchTakesAllThatArrivedMeanwhile() {
        var first = submit("a", 1);
        var second = submit("a", 2);
        var third = submit("a", 3);
        batches.get(0).negateEach();
        first.assertItem(-1);
        second.assertNotTerminated();

        batches.get(1).negateEach();

        second.assertItem(-2);
        third.assertItem(-3);
        assertThat(batches).extracting(Batch::items).containsExactly(List.of(1), List.of(2, 3));
    }

    @Test
    void keysDoNotWaitForEachOther() {
        submit("a", 1);
        submit("b", 2);

        assertThat(batches).extracting(Batch::items).containsExactly(List.of(1), List.of(2));
    }

    @Test
    void aFailedBatchFailsItsOwnItemsOnly() {
        var first = submit("a", 1);
        var second = submit("a", 2);

        batches.get(0).emitter().fail(new IllegalStateException());
        batches.get(1).negateEach();

        first.assertFailedWith(IllegalStateException.class);
        second.assertItem(-2);
    }

    @Test
    void aResultThatIsStillOpenHoldsUpNoBatch() {
        var first = submit("a", 1);
        submit("a", 2);

        batches.get(0)
                .emitter()
                .complete(new Batcher.Answers<>(List.of(Uni.createFrom().nothing())));

        first.assertNotTerminated();
        assertThat(batches).hasSize(2);
    }

    @Test
    void aCancelledItemIsDropped() {
        submit("a", 1);
        submit("a", 2).cancel();
        batches.get(0).negateEach();
        submit("a", 3);

        assertThat(batches).extracting(Batch::items).containsExactly(List.of(1), List.of(3));
    }

    @Test
    void aBatchEndsWhenItIsHeavyEnough() {
        List.of(1, 15_000, 15_000, 2).forEach(item -> submit("a", item));
        batches.get(0).negateEach();
        batches.get(1).negateEach();

        assertThat(batches).extracting(Batch::items).containsExactly(List.of(1), List.of(15_000, 15_000), List.of(2));
    }

    @Test
    void aFullQueueRefusesAtOnce() {
        IntStream.rangeClosed(0, 4096).forEach(i -> submit("a", 1).assertNotTerminated());

        assertThat(submit("a", 1).getFailure()).matches(Problem.is(ErrorCode.RESOURCE_EXHAUSTED));
    }

    @Test
    void aCancelledItemLeavesTheQueueAtOnce() {
        submit("a", 1);
        IntStream.range(0, 4096).forEach(i -> submit("a", 2).cancel());

        submit("a", 3).assertNotTerminated();
    }

    private UniAssertSubscriber<Integer> submit(String key, int item) {
        return batcher.submit(key, item).subscribe().withSubscriber(UniAssertSubscriber.create());
    }
}
