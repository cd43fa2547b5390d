package dev.holdfast.store.events;

import dev.holdfast.store.events.EventFeed.Slice;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The newest events of the feed, unfiltered and in memory, from which many readers can be served without a query each. */
final class FeedTail {
    private final Slice all;

    /** For each cursor that is known to be valid, the index of the event that follows it. */
    private final Map<Long, Integer> nextIndex = new HashMap<>();

    /** {@code all} follows the cursor {@code start}. If that cursor is not valid, events may be missing before the first. */
    FeedTail(long start, boolean validStart, Slice all) {
        this.all = all;
        if (validStart) {
            nextIndex.put(start, 0);
        }
        for (int i = 0; i < all.events().size(); i++) {
            nextIndex.put(all.events().get(i).id(), i + 1);
        }
    }

    /** The tail that begins and ends at the feed's newest ID. */
    static FeedTail empty(long newest) {
        return new FeedTail(newest, true, new Slice(List.of(), newest, false));
    }

    /** What {@link EventFeed#read} would give, or empty if this tail does not have the cursor. */
    Optional<Slice> read(long after, EventFilter filter, int limit) {
        return Optional.ofNullable(nextIndex.get(after)).map(index -> {
            List<Event> wanted = all.events().subList(index, all.events().size()).stream()
                    .filter(filter::matches)
                    .toList();
            return wanted.size() > limit
                    ? Slice.cutShort(wanted.subList(0, limit))
                    : new Slice(wanted, all.position(), all.more());
        });
    }
}
