package dev.holdfast.feature.history.diff;

import dev.holdfast.platform.limits.MemoryClaim;

/** A part of a read's memory claim that is given back before the read ends. It can be used again after it is closed. */
public final class ScopedClaim implements AutoCloseable {
    private final MemoryClaim memory;
    private long held;

    public ScopedClaim(MemoryClaim memory) {
        this.memory = memory;
    }

    public void take(long bytes) {
        memory.take(bytes);
        held += bytes;
    }

    @Override
    public void close() {
        memory.giveBack(held);
        held = 0;
    }
}
