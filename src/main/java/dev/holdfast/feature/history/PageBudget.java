package dev.holdfast.feature.history;

import dev.holdfast.platform.limits.MemoryClaim;

/** Ends a page early if its commits or tags are large, and claims the page's memory. Not thread-safe. */
public final class PageBudget {
    private static final int PAGE_CHARACTERS = 2 << 20;

    /** A character is held in a string, and in the copies of the JSON. */
    private static final int BYTES_PER_CHARACTER = 6;

    private final MemoryClaim memory;
    private long spent;

    public PageBudget(MemoryClaim memory) {
        this.memory = memory;
    }

    public boolean isSpent() {
        return spent >= PAGE_CHARACTERS;
    }

    /** Counts an item of about this many characters. The views truncate a larger object to less than a page. */
    public void spend(long characters) {
        long counted = Math.min(characters, PAGE_CHARACTERS);
        memory.take(BYTES_PER_CHARACTER * counted);
        spent += counted;
    }
}
