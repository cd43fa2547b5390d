package dev.holdfast.write;

import jakarta.inject.Singleton;
import java.util.concurrent.atomic.LongAdder;

/** How many writes were in the batches that this process has committed as a primary. */
@Singleton
public class CommittedWrites {
    private final LongAdder count = new LongAdder();

    public long count() {
        return count.sum();
    }

    void add(int writes) {
        count.add(writes);
    }
}
