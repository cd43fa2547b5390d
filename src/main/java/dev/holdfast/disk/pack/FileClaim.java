package dev.holdfast.disk.pack;

import dev.holdfast.disk.JGitSetup;
import dev.holdfast.disk.deltas.DeltaResolver;
import dev.holdfast.platform.limits.MemoryClaim;

/** The memory for the file that a reader has opened last. Files are read one at a time, so each claim follows the last. Not thread-safe. */
public final class FileClaim {
    /** For a file up to this size, nothing need be claimed: looking up how the file is stored would cost more than it is worth. */
    public static final int SMALL = 256 << 10;

    private final MemoryClaim memory;
    private long held;

    public FileClaim(MemoryClaim memory) {
        this.memory = memory;
    }

    /** A delta is built in memory however large it is. A whole file is streamed if it is large enough. */
    public void take(long size, boolean delta) {
        long needed = delta ? DeltaResolver.COPIES * size : size < JGitSetup.STREAMED_FROM ? size : 0;
        memory.take(needed);
        held += needed;
    }

    public void giveBack() {
        memory.giveBack(held);
        held = 0;
    }
}
