package dev.holdfast.feature.history.branches;

import dev.holdfast.platform.limits.MemoryClaim;

/** Ends a page of branches or tags early if their names, messages and parent lists are large. Not thread-safe. */
final class PageBudget {
    private static final int PAGE_BYTES = 2 << 20;

    /** The text is held as strings, as JSON and as the buffer that is sent. */
    private static final int COPIES = 4;

    private final MemoryClaim memory;
    private long bytes;

    PageBudget(MemoryClaim memory) {
        this.memory = memory;
    }

    boolean isSpent() {
        return bytes >= PAGE_BYTES;
    }

    /** Counts an item by its name and the size of its Git object. The views truncate a larger object to less than a page. */
    void spend(String name, long objectSize) {
        long size = name.length() + Math.min(objectSize, PAGE_BYTES);
        memory.take(COPIES * size);
        bytes += size;
    }
}
