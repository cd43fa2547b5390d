package dev.holdfast.feature.erasure;

import dev.holdfast.feature.erasure.StoringRepository.ObjectCopy;
import dev.holdfast.model.Sha;
import dev.holdfast.store.catalog.NetworkDirectories.Member;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * One page of the answer, while it is being filled with the members of a network in the order of their IDs. It ends when it is large or
 * its time is up. An operator takes an empty answer as proof, so a page that leaves members out is never empty. Not thread-safe.
 */
final class StoringPage {
    private static final int MAX_ENTRIES = 10_000;
    private static final String NOT_ASKED = "The time for this page was up. The next page begins with this repository.";

    private final Sha object;
    private final int limit;
    private final BooleanSupplier timeIsUp;
    private final long startedAfter;
    private final List<StoringRepository> items = new ArrayList<>();
    private long searchedUpTo;
    private int entries;
    private boolean endedEarly;

    StoringPage(Sha object, long afterId, int limit, BooleanSupplier timeIsUp) {
        this.object = object;
        this.limit = limit;
        this.timeIsUp = timeIsUp;
        this.startedAfter = afterId;
        this.searchedUpTo = afterId;
    }

    List<StoringRepository> items() {
        return items;
    }

    /** The ID of the last member that is dealt with. */
    long searchedUpTo() {
        return searchedUpTo;
    }

    /** Whether members are left for a next page. */
    boolean endedEarly() {
        return endedEarly;
    }

    /** Whether to ask the disks about a batch that begins with this member. Each page asks at least once, so that the list gets on. */
    boolean admitsBatch(Member first) {
        endedEarly |= searchedUpTo != startedAfter && isSpent();
        if (endedEarly && items.isEmpty()) {
            List<ObjectCopy> unknown = first.nodes().keySet().stream()
                    .map(node -> ObjectCopy.of(first, node, null, NOT_ASKED))
                    .toList();
            items.add(StoringRepository.of(first, RetentionReasons.none(object), false, NOT_ASKED, unknown));
        }
        return !endedEarly;
    }

    /** Whether to look into one more member that has copies. */
    boolean admitsItem() {
        endedEarly |= !items.isEmpty() && isSpent();
        return !endedEarly;
    }

    void add(StoringRepository item) {
        items.add(item);
        entries += item.entries();
        searchedUpTo = item.repositoryId().value();
    }

    /** Passes a member that has no copy. */
    void pass(Member member) {
        if (!endedEarly) {
            searchedUpTo = member.id().value();
        }
    }

    private boolean isSpent() {
        return items.size() >= limit || entries >= MAX_ENTRIES || timeIsUp.getAsBoolean();
    }
}
